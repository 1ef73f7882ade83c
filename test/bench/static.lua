-- Sends one fixed request.
wrk.headers["Accept"] = "text/plain"
