-- For wrk and performance: builds each request anew, and reads each response.
local count = 0

function request()
  count = count + 1
  wrk.headers["X-Count"] = count
  return wrk.format("GET", "/?n=" .. count)
end

function response(status, headers, body)
  assert(status == 200 and headers["Content-Type"] and body:find("Hello", 1, true))
end
