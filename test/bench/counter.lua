-- For wrk and performance: builds each request anew.
local count = 0

function request()
  count = count + 1
  wrk.headers["X-Count"] = count
  return wrk.format("GET", "/?n=" .. count)
end
