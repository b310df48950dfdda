from django.conf import settings
from django.http import HttpResponse
from django.urls import path
from holds import holds
from museum.urls import urlpatterns as site

urlpatterns = [path("_holds", lambda request: HttpResponse(holds(settings.DATABASE, request.META["QUERY_STRING"])))]
urlpatterns += site
