-- For wrk: the requests of docs/examples/scenarios/collector-cycle.json, built once and with no check.
local requests = {}
local position = 0

function init()
  local function post(type, body)
    return wrk.format("POST", "/relay-notification", { ["Content-Type"] = "application/" .. type }, body)
  end
  local json = '{"ietf-https-notif:notification":{"eventTime":'
  local xml = "<notification xmlns='urn:ietf:params:xml:ns:netconf:notification:1.0'><eventTime>2024-02-01T12:00:00Z"
  requests = {
    wrk.format("GET", "/capabilities", { Accept = "application/json" }),
    post("json", json .. '"2024-02-01T12:00:00Z","example-alarms:alarm":{"severity":"major"}}}'),
    post("json", json),
    post("xml", xml .. "</eventTime><alarm xmlns='urn:example:alarms'><severity>major</severity></alarm></notification>"),
    post("xml", xml),
    wrk.format("GET", "/no-such-path"),
  }
end

function request()
  position = position % #requests + 1
  return requests[position]
end
