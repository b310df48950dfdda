<?php
$CONF['database_type'] = 'sqlite';
$CONF['database_name'] = getenv('STATE') . '/mail.db';
$CONF['emailcheck_resolve_domain'] = 'NO';
$CONF['sendmail'] = 'NO';
$CONF['show_footer_text'] = 'NO';
$CONF['password_expiration'] = 'NO';
$CONF['quota'] = 'YES';
$CONF['maxquota'] = '500';
$CONF['vacation'] = 'YES';
$CONF['vacation_domain'] = 'autoreply.example';
$CONF['default_aliases'] = ['postmaster' => 'admin@bakery.example'];
