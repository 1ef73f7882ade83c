// `hello.csv`.

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "workloads/journey/binding.hpp"

namespace hello::load::journey {
namespace {

constexpr const char* kFileType = "hello.csv";
constexpr const char* kRowType = "hello.row";

DataFile& file_argument(lua_State* lua) {
  auto* const* file = static_cast<DataFile**>(luaL_testudata(lua, 1, kFileType));
  if (file == nullptr) throw UsageError("call it with a colon, like accounts:unique()");
  return **file;
}

int open_data_file(lua_State* lua, JourneyThread& thread) {
  const std::string name(text_or_refuse(lua, 1, "csv takes the name of a file"));
  const std::string charset(lua_isnoneornil(lua, 2) ? "" : text_or_refuse(lua, 2, "a charset is a string"));
  DataFile& file = thread.journey.data_file(name, charset);
  *static_cast<DataFile**>(lua_newuserdata(lua, sizeof(void*))) = &file;
  luaL_setmetatable(lua, kFileType);
  return 1;
}

int push_row(lua_State* lua, JourneyThread& thread, const DataFile& file, std::uint64_t row) {
  lua_createtable(lua, 0, static_cast<int>(file.columns.size()));
  for (std::size_t column = 0; column < file.columns.size(); ++column) {
    const std::string_view cell = file.table.cell(row % file.table.rows(), column);
    lua::set_member(lua, file.columns[column], cell);
    if (file.is_secret[column]) thread.player->keep_secret(cell);
  }
  luaL_setmetatable(lua, kRowType);
  return 1;
}

int unique_row(lua_State* lua, JourneyThread& thread) {
  DataFile& file = file_argument(lua);
  const std::uint64_t row =
      current_player(thread).row_of(file, [&] { return thread.journey.shard.position(file.uniques++); });
  return row < file.table.rows() ? push_row(lua, thread, file, row)
                                 : thread.player->run_out_of_data(lua, file);
}

int next_row(lua_State* lua, JourneyThread& thread) {
  DataFile& file = file_argument(lua);
  return push_row(lua, thread, file, current_player(thread).row_of(file, [&] {
    return thread.journey.shard.position(file.nexts++);
  }));
}

int random_row(lua_State* lua, JourneyThread& thread) {
  const DataFile& file = file_argument(lua);
  return push_row(lua, thread, file,
                  current_player(thread).row_of(file, [&] { return thread.random.next(); }));
}

int count_rows(lua_State* lua, JourneyThread& /*thread*/) {
  lua::push(lua, static_cast<double>(file_argument(lua).table.rows()));
  return 1;
}

/// As nil, a misspelled column would drop out of a form without a word.
int other_column(lua_State* lua, JourneyThread& /*thread*/) {
  const std::string_view wanted = lua::text_at(lua, 2);
  std::vector<std::string_view> names;
  for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) != LUA_TSTRING) continue;
    if (scenario::is_same_column(names.emplace_back(lua::text_at(lua, -2)), wanted)) return 1;
  }
  // In a file without a header, the names are cells, and may be passwords.
  const std::string_view similar = closest_match(wanted, names);
  throw UsageError(fmt::format(R"(there is no column "{}"; {})", printable(wanted, 40),
                               similar.empty() ? "the first row must name the columns"
                                               : fmt::format(R"(did you mean "{}"?)", printable(similar))));
}

}  // namespace

void add_data_files(JourneyThread& thread) {
  lua_State* const lua = thread.lua();
  push_type(thread, kFileType,
            {{"unique", bound<unique_row>}, {"next", bound<next_row>}, {"random", bound<random_row>}});
  lua::set_functions(lua, &thread, {{"__len", bound<count_rows>}});
  luaL_newmetatable(lua, kRowType);
  lua::set_functions(lua, &thread, {{"__index", bound<other_column>}});
  lua_getglobal(lua, "hello");
  lua::set_functions(lua, &thread, {{"csv", bound<open_data_file>}});
}

}  // namespace hello::load::journey
