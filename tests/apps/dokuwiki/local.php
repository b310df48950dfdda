<?php
$conf['title'] = 'Mill Lane Allotments';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['useheading'] = 'navigation';
$conf['autopasswd'] = 0;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
