#pragma once

#include <string>
#include <string_view>

#include "workloads/lua/lua_stack.hpp"

namespace hello::load::journey {

/// Pushes `hello.json.null`, which stands for null where nil cannot: in an array, and in what is sent.
void push_null(lua_State* lua);
/// Makes the table on top an array, even if it is empty.
void mark_as_array(lua_State* lua);

/// Appends the value at `index`, with its members in the order of their names. Throws a UsageError.
void append_json(std::string& out, lua_State* lua, int index);
void append_number(std::string& out, double number);

/// Whether the table at `index`, which is no index from the top, is an array.
bool is_array(lua_State* lua, int index);

/// Pushes what `pointer` leads to in `text`, or nil. Returns false, and pushes nothing, if the text is not
/// JSON. An integer that Lua would round when it prints it becomes a string.
bool push_json(lua_State* lua, std::string_view text, std::string_view pointer = {});

}  // namespace hello::load::journey
