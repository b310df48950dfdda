<?php
// Writes the settings and the bookmarks. Nothing that would call out is left on.
require './autoload.php';
require './application/Utils.php';
require './application/http/UrlUtils.php';
require './application/bookmark/LinkUtils.php';

$settings = [
    'credentials' => ['login' => 'noor', 'salt' => 'salt', 'hash' => sha1('paper-kite-27noorsalt')],
    'general' => [
        'title' => 'Noor bookmarks', 'timezone' => 'Europe/London', 'header_link' => '/', 'enabled_plugins' => ['qrcode'],
        'enable_async_metadata' => false, 'retrieve_description' => false,
    ],
    'updates' => ['check_updates' => false],
    'thumbnails' => ['mode' => 'none'],
    'translation' => ['language' => 'en'],
    'api' => ['enabled' => true, 'secret' => 'unused-secret'],
];
$data = getenv('STATE') . '/data';
file_put_contents("$data/config.json.php", '<?php /*' . json_encode($settings) . '*/ ?>');

$bookmarks = new Shaarli\Bookmark\BookmarkArray();
foreach (file(__DIR__ . '/bookmarks.txt', FILE_IGNORE_NEW_LINES) as $id => $line) {
    [$title, $url, $tags, $visibility, $description] = explode('|', $line);
    $bookmarks[$id] = (new Shaarli\Bookmark\Bookmark())
        ->setCreated(new DateTime("2024-06-30 09:00 -$id days"))->setId($id)->setTitle($title)->setUrl("https://$url")
        ->setTagsString($tags)->setPrivate($visibility === 'private')->setDescription($description);
}
file_put_contents("$data/datastore.php", '<?php /* ' . base64_encode(gzdeflate(serialize($bookmarks))) . ' */ ?>');
$updates = preg_grep('/^updateMethod/', array_column((new ReflectionClass(Shaarli\Updater\Updater::class))->getMethods(), 'name'));
file_put_contents("$data/updates.txt", implode(';', $updates));
