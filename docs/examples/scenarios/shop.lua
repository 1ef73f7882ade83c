local accounts = hello.csv("accounts.csv")

local function log_in(user)
  local reply = user:send{name = "log in", path = "/token",
                          form = {name = user.account.name, password = user.account.password}}
  user.headers.Authorization = "Bearer " .. reply:json("/token")
  user.expires = hello.now() + reply:json("/expires_in") - 2
end

return {
  setup = function(user)
    user.account = accounts:unique()
    log_in(user)
  end,
  round = function(user)
    if hello.now() > user.expires then log_in(user) end
    local items = user:send{name = "list", path = "/api/items"}:json("/items")
    user:check("has items", #items > 0)
    user:send{name = "item", path = "/api/items/" .. hello.pick(items).id, expect = {body_contains = "price"}}
    user:think("1s..3s")
  end,
}
