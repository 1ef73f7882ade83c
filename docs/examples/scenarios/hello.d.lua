---@meta
-- What a journey can call, for the Lua language server. Copy this file beside your journey.

---@class hello.Expect
---@field status? integer|string|(integer|string)[] Such as 201, "4xx" or {200, 404}. Default: 2xx.
---@field headers? table<string, string>
---@field body? string
---@field body_contains? string
---@field body_matches? string A regular expression.
---@field json? table<string, any> Values or conditions, by JSON pointer.

---@class hello.Step
---@field name? string Default: its line.
---@field method? string Default: GET, or POST with a body.
---@field path? string Starts with a slash.
---@field url? string Resolved against the last request, as a link is.
---@field headers? table<string, string|number>
---@field body? string
---@field json? any
---@field form? table<string, string|number|(string|number)[]>
---@field multipart? table<string, string|number|table>
---@field body_file? string
---@field expect? hello.Expect
---@field follow_redirects? boolean

---@class hello.Reply
---@field status integer
---@field headers table<string, string> Names in any letter case.
---@field body string
---@field text string The same as body. Of a chat, it is the model's answer.
---@field size integer Of the body, in bytes.
---@field url string After any redirects.
---@field json fun(self: hello.Reply, pointer?: string): any
---@field match fun(self: hello.Reply, regex: string): string?

---@class hello.WebSocket
---@field send fun(self: hello.WebSocket, text: string)
---@field receive fun(self: hello.WebSocket, step?: {name?: string, where?: fun(message: string): any}): string
---@field close fun(self: hello.WebSocket)

---@class hello.Event
---@field type string
---@field data string
---@field id? string
---@field json fun(self: hello.Event, pointer?: string): any

---@class hello.Events
---@overload fun(): hello.Event?
---@field close fun(self: hello.Events)

---@class hello.User
---@field id integer Unique across threads and shards, from 1.
---@field headers table<string, string> Sent with each step.
---@field cookies table<string, string>
---@field shared any What `before` returned.
---@field send fun(self: hello.User, step: hello.Step): hello.Reply
---@field try fun(self: hello.User, step: hello.Step): hello.Reply?, string?, hello.Reply?
---@field all fun(self: hello.User, steps: hello.Step[]): hello.Reply[]
---@field check fun(self: hello.User, name: string, holds: any, detail?: string): any
---@field think fun(self: hello.User, time: number|string)
---@field wait fun(self: hello.User, time: number|string)
---@field timed fun(self: hello.User, name: string, work: function): any
---@field record fun(self: hello.User, name: string, seconds: number)
---@field count fun(self: hello.User, name: string, amount?: integer)
---@field websocket fun(self: hello.User, step: hello.Step): hello.WebSocket
---@field events fun(self: hello.User, step: hello.Step): hello.Events
---@field chat fun(self: hello.User, step: hello.Step): hello.Reply
---@field call fun(self: hello.User, step: {name?: string, call: string, json?: table, headers?: table, expect?: hello.Expect}): hello.Reply
---@field [string] any

---@class hello.Journey
---@field round fun(user: hello.User)
---@field setup? fun(user: hello.User)
---@field teardown? fun(user: hello.User)
---@field before? fun(user: hello.User): any
---@field after? fun(user: hello.User)
---@field follow_redirects? boolean

---@class hello.Csv
---@field unique fun(self: hello.Csv): table<string, string>
---@field next fun(self: hello.Csv): table<string, string>
---@field random fun(self: hello.Csv): table<string, string>

---@class hello.Codec
---@field encode fun(text: string): string
---@field decode fun(text: string): string

---@alias hello.Form "hex"|"raw"|"base64"|"base64url"

---@class hello
---@field csv fun(file: string, charset?: string): hello.Csv
---@field now fun(): number
---@field pick fun(list: any[]): any
---@field uuid fun(): string
---@field env fun(name: string, default?: any): string
---@field secret fun(value: string): string
---@field sha256 fun(text: string, form?: hello.Form): string
---@field hmac fun(key: string, text: string, form?: hello.Form): string
---@field json {encode: (fun(value: any): string), decode: (fun(text: string): any), array: (fun(list?: table): table), null: lightuserdata}
---@field base64 hello.Codec
---@field url hello.Codec
---@field html hello.Codec
hello = {}

---Reads a WebSocket's message as JSON.
---@param text string
---@param pointer? string
---@return any
function string.json(text, pointer) end
