<?php
// Adminer, with every visitor signed in to SQLite.
function adminer_object() {
    $_SESSION['pwds']['sqlite'][''][''] = '';
    return new class extends Adminer {
        function login($login, $password) { return true; }
    };
}
require getenv('DATA') . '/root/usr/share/adminer/adminer.php';
