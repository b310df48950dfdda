"""The Roundup tracker in $STATE/desk, on the port given."""

import os
import sys
from wsgiref.simple_server import make_server

from roundup.cgi.wsgi_handler import RequestDispatcher

tracker = RequestDispatcher(f"{os.environ['STATE']}/desk")
make_server("127.0.0.1", int(sys.argv[1]), tracker).serve_forever()
