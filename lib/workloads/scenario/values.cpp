#include "workloads/scenario/values.hpp"

#include <fmt/compile.h>

#include <random>

#include "base/clock.hpp"

namespace hello::load::scenario {
namespace {

void assign_number(std::string& out, std::int64_t number) {
  const fmt::format_int digits(number);
  out.assign(digits.data(), digits.size());
}

/// Version 4. It ignores `--seed`, since a server that kept one run's keys would refuse the next run's.
void assign_uuid(std::string& out) {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  const std::uint64_t high = random();
  const std::uint64_t low = random();
  out.resize(36);
  fmt::format_to(out.data(), FMT_COMPILE("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}"), high >> 32,
                 high >> 16 & 0xffff, high & 0xfff, 0x8000 | low >> 50, low & 0xffff'ffff'ffff);
}

template <typename Unit>
std::int64_t unix_time() {
  return std::chrono::floor<Unit>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

void Source::store_row(std::size_t row, Values& values) const {
  for (std::size_t i = 0; i < table.columns(); ++i) {
    values[first_slot + i] = table.cell(row, i);
    values[first_slot + i].is_escaped = is_escaped;
  }
  for (const std::size_t column : json_columns) values[first_slot + column].is_json = true;
}

void Source::draw(Random& random, std::uint64_t number, Values& values) const {
  if (kind == Kind::kTable) return store_row(random.below(table.rows()), values);
  std::string& value = values[first_slot];
  switch (kind) {
    case Kind::kUuid:
      return assign_uuid(value);
    case Kind::kRfc3339:
      value.clear();
      return append_rfc3339(value, std::chrono::system_clock::now());
    case Kind::kUnixSeconds:
      return assign_number(value, unix_time<std::chrono::seconds>());
    case Kind::kUnixMilliseconds:
      return assign_number(value, unix_time<std::chrono::milliseconds>());
    default:
      if (kind == Kind::kRange) number = random.below(static_cast<std::uint64_t>(most - least) + 1);
      return assign_number(value, static_cast<std::int64_t>(static_cast<std::uint64_t>(least) + number));
  }
}

std::string Source::describe_row(std::size_t row) const {
  return file.empty() ? fmt::format("value {}", row + 1)
                      : fmt::format("{}, line {}: the value", file, table.line(row));
}

}  // namespace hello::load::scenario
