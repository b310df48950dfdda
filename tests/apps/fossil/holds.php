#!/usr/bin/php
<?php
// Answers the checks: whether the SQL expression in the query string is true of the repository, opened read-only.
$db = new SQLite3(getenv('FOSSIL_REPOSITORY'), SQLITE3_OPEN_READONLY);
$db->busyTimeout(5000);
$holds = (bool) $db->querySingle('SELECT ' . rawurldecode(getenv('QUERY_STRING')));
echo "Content-Type: application/json\n\n", json_encode($holds);
