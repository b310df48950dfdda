"""Serves Trac with `dana` signed in, since Trac leaves authentication to the web server."""

import os
import sys

from holds import holds
from trac.web.main import dispatch_request
from trac.web.standalone import TracHTTPServer

ENV = os.environ["STATE"] + "/env"


def application(environ, start_response):
    if environ["PATH_INFO"] == "/_holds":
        body = holds(f"{ENV}/db/trac.db", environ["QUERY_STRING"])
        start_response("200 OK", [("Content-Length", str(len(body)))])
        return [body]
    return dispatch_request(environ | {"trac.env_path": ENV, "REMOTE_USER": "dana"}, start_response)


TracHTTPServer(("127.0.0.1", int(sys.argv[1])), application, None, [ENV], use_http_11=True).serve_forever()
