#include "workloads/script/noted_reads.hpp"

#include "base/files_read.hpp"
#include "workloads/script/lua_stack.hpp"

namespace hello::load::script {
namespace {

constexpr const char* kNotingReaders = R"lua(
  local note, type, package = ..., type, package
  for owner, names in pairs{[_G] = {"dofile", "loadfile"}, [io] = {"open", "lines", "input"}} do
    for _, name in ipairs(names) do
      local read = owner[name]
      owner[name] = function(...)
        local path, mode = ...
        local writes = name == "open" and type(mode) == "string" and mode:find("[wa]")
        if type(path) == "string" and not writes then note(path) end
        return read(...)
      end
    end
  end
  -- A searcher that returns nothing leaves the loading to the next.
  table.insert(package.loaders, 2, function(name)
    local path = package.searchpath(name, package.path) or package.searchpath(name, package.cpath)
    if path then note(path) end
  end)
)lua";

int note_path(lua_State* lua) {
  note_file_read(lua_tostring(lua, 1));
  return 0;
}

}  // namespace

void note_reads(lua_State* lua) {
  if (!logs_files_read()) return;
  luaL_loadstring(lua, kNotingReaders);
  lua_pushcfunction(lua, note_path);
  lua_call(lua, 1, 0);
}

}  // namespace hello::load::script
