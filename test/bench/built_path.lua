return {
  round = function(user)
    user:send{name = "item", path = "/?item=" .. math.random(1000000), expect = {body_contains = "Hello, world!"}}
  end,
}
