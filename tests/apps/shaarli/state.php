<?php
// Answers the checks with the saved settings, and the bookmarks by title.
require __DIR__ . '/autoload.php';

function unwrap(string $name): string
{
    return trim(substr(trim(file_get_contents(getenv('STATE') . "/data/$name")), strlen('<?php /*'), -strlen('*/ ?>')));
}

$links = [];
foreach (unserialize(gzinflate(base64_decode(unwrap('datastore.php')))) as $bookmark) {
    $tags = $bookmark->getTags();
    sort($tags);
    $links[] = [
        'title' => $bookmark->getTitle(), 'url' => $bookmark->getUrl(), 'description' => $bookmark->getDescription(),
        'tags' => implode(' ', $tags), 'private' => $bookmark->isPrivate(), 'pinned' => $bookmark->isSticky(),
    ];
}
$settings = json_decode(unwrap('config.json.php'), true);
['login' => $login, 'salt' => $salt, 'hash' => $hash] = $settings['credentials'];
$hasPassword = sha1(($_GET['password'] ?? '') . $login . $salt) === $hash;
echo json_encode(['all' => $links, 'links' => array_column($links, null, 'title'), 'settings' => $settings, 'hasPassword' => $hasPassword]);
