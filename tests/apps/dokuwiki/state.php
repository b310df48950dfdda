<?php
// What the checks read: the saved pages with their last edit, the users and the local settings.
$state = getenv('STATE');
$pages = $edits = $users = $conf = [];
foreach (glob("$state/data/pages/{,*/,*/*/}*.txt", GLOB_BRACE) as $file) {
    $path = substr($file, strlen("$state/data/pages/"), -4);
    $id = strtr($path, '/', ':');
    $pages[$id] = trim(file_get_contents($file));
    if (is_file($log = "$state/data/meta/$path.changes")) {
        $fields = explode("\t", array_slice(file($log), -1)[0]);
        $edits[$id] = ['minor' => $fields[2] === 'e', 'summary' => $fields[5]];
    }
}
foreach (file("$state/conf/users.auth.php", FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES) as $line) {
    [$login, $hash, $name, $mail, $groups] = explode(':', $line);
    $accepts = password_verify($_GET['password'] ?? '', $hash);
    $users[$login] = compact('name', 'mail', 'groups', 'accepts');
}
include "$state/conf/local.php";
echo json_encode(compact('pages', 'edits', 'users', 'conf'));
