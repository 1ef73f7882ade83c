-- The same work as session.json.
local orders = 0

return {
  setup = function(user)
    user:send{name = "log in", path = "/cookies/set?session=0123456789abcdef0123456789abcdef", expect = {status = 302}}
  end,
  round = function(user)
    orders = orders + 1
    local order = {id = "order-" .. orders, state = "open", items = {1, 2}}
    user.order = user:send{name = "order", path = "/echo", json = order}:json("/id")
    user:check("has an id", user.order)
    -- pause
  end,
}
