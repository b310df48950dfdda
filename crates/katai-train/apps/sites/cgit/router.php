<?php
// Hands every request but those for static files to cgit's CGI program.
$path = urldecode(parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));
if (is_file($_SERVER['DOCUMENT_ROOT'] . $path)) return false;
putenv("PATH_INFO=$path");
putenv('QUERY_STRING=' . ($_SERVER['QUERY_STRING'] ?? ''));
[$head, $body] = explode("\n\n", shell_exec(escapeshellarg(getenv('DATA') . '/root/usr/lib/cgit/cgit.cgi')), 2);
foreach (explode("\n", $head) as $line) header(preg_replace('/^Status:/', 'HTTP/1.1', $line));
echo $body;
