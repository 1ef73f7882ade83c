-- Posts numbered orders to hello's /echo, with a look at the home page after each, and checks every echo.
local orders = 0

function request()
  local connection = wrk.connection
  connection.has_ordered = not connection.has_ordered
  if not connection.has_ordered then
    wrk.step("home")
    return wrk.format("GET", "/")
  end
  orders = orders + 1
  wrk.step("order")
  return wrk.format("POST", "/echo", nil, '{"order": ' .. orders .. "}")
end

function response(status, headers, body, request)
  local order = request:match('{"order".*')
  if order and body ~= order then
    wrk.fail("the echo of another order: " .. body)
  end
end
