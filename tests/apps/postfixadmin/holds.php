<?php
// Answers the checks: whether the SQL expression in the query string is true of the database, opened read-only.
$db = new SQLite3(getenv('STATE') . '/mail.db', SQLITE3_OPEN_READONLY);
$db->createFunction('crypt', 'crypt');
echo json_encode((bool) $db->querySingle('SELECT ' . rawurldecode($_SERVER['QUERY_STRING'])));
