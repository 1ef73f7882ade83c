#include "workloads/journey/journey.hpp"

#include <fmt/format.h>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"
#include "cli/secrets.hpp"
#include "results/figure_members.hpp"
#include "workloads/grpc/calls.hpp"

namespace hello::load::journey {
namespace {

constexpr std::size_t kLargestDataFile = 256 * kMiB;
constexpr std::size_t kMostOwnFigures = 100;

std::uint32_t threads_for(const Planning& planning) {
  return static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(planning.load.own_connections(), 1, planning.run.threads));
}

bool is_letter(char c) {
  return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

}  // namespace

Journey::Journey(lua::Source read, Planning& planning)
    : Program(std::move(read), threads_for(planning), planning.client.timeout, planning.basis.secrets),
      basis(planning.basis),
      thread_count(threads_for(planning)),
      shard(planning.load.shard),
      seed(planning.load.seed),
      duration(planning.run.duration),
      users_return(planning.load.user_rate() == nullptr) {
  basis.browser.keeps_cookies = true;
  if (const auto file = planning.arguments.find(grpc::kProtoset))
    protoset_ = grpc::read_protoset(*file, planning);
}

std::vector<http::ClientSettings> Journey::aim_at(const http::Target& target) {
  target_.emplace(target);
  for (const Route route : {Route::kMain, Route::kSide, Route::kWebSocket, Route::kGrpc}) {
    for (std::size_t origin = 0; origin < basis.origins.size(); ++origin) {
      http::ClientSettings& channel =
          channels_.emplace_back(target.settings.for_origin(basis.origins[origin]));
      if (route < Route::kWebSocket) continue;
      channel.http2 = route == Route::kGrpc;
      if (channel.proxy) channel.proxy->always_tunnels = true;
    }
  }
  return {channels_.begin() + 1, channels_.end()};
}

std::string Journey::read_file(const std::string& name) const {
  return hello::read_file(std::filesystem::path(source.file).parent_path() / name, kLargestDataFile);
}

DataFile& Journey::data_file(const std::string& name, const std::string& charset) {
  const std::scoped_lock lock(mutex_);
  const std::string key = std::filesystem::path(name).lexically_normal();
  if (const auto known = data_files_.find(key); known != data_files_.end()) return known->second;
  const std::string bytes = read_file(name);
  try {
    std::string converted;
    const std::string_view text = to_utf8(bytes, charset, converted);
    std::vector<std::string> columns = scenario::csv_columns(text);
    scenario::Table table = scenario::read_csv(text, columns);
    DataFile& file = data_files_[key];
    file.out_of_rows =
        fmt::format("unique() ran out of the {} rows of {}", format_count(table.rows()), printable(name));
    std::ranges::transform(columns, std::back_inserter(file.is_secret), is_secret_name);
    file.columns = std::move(columns);
    file.table = std::move(table);
    return file;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}, {}", printable(name), error.what()));
  }
}

void Journey::digest_data_files(InputDigest& digest) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, file] : data_files_) {
    for (std::size_t column = 0; column < file.columns.size(); ++column) {
      std::string cells;
      for (std::size_t row = 0; row < file.table.rows(); ++row)
        cells.append(file.table.cell(row, column)).push_back('\0');
      file.is_secret[column] ? digest.add_hidden(cells) : digest.add("column", cells);
    }
  }
}

const grpc::Method& Journey::method(const std::string& name, std::size_t origin,
                                    const http::ClientRequest& request) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<const grpc::Method>& known = methods_[name];
  if (known) return *known;
  grpc::Method::require_support();
  RequestBasis asking{.url = origin == 0 ? basis.url : basis.origins[origin]};
  for (const auto [field, value] : request.headers) {
    if (!iequals(field, "Content-Type")) asking.headers.add(field, value);
  }
  const http::Target server(channels_[first_channel(Route::kGrpc) + origin]);
  auto made = protoset_ ? grpc::Method::make(*protoset_, name)
                        : grpc::Method::make(grpc::files_from_reflection(asking, name, server), name,
                                             grpc::types_from_reflection(asking, server));
  require(!made->streams_requests(),
          name + " takes a stream of requests; only unary and server-streaming methods can be called");
  known = std::move(made);
  return *known;
}

stats::Figure Journey::own_figure(std::string_view label, stats::Figure::Kind kind) {
  std::string shown(label);
  strike_out(shown, secrets());
  label = shown;
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == ' ';
  };
  require(
      !label.empty() && label.size() <= 60 && is_letter(label.front()) && label.back() != ' ' &&
          std::ranges::all_of(label, is_plain),
      fmt::format(
          "'{}' cannot name a figure; start with a letter, and use up to 60 letters, digits, spaces, _ and -",
          printable(label, 60)));
  std::string name = to_lower(label);
  std::ranges::replace(name, '-', '_');
  const auto is_ours = [&](const stats::FigureMember& each) { return each.figure.name == name; };
  require(name != "first_byte" && std::ranges::none_of(stats::figure_members(), is_ours),
          fmt::format("the run has a figure named '{}' of its own; choose another name", name));

  const std::scoped_lock lock(mutex_);
  const bool is_count = kind == stats::Figure::Kind::kCount;
  const stats::FigureIndex index = declare(own_figures_, {.name = name,
                                                          .label = std::string(label),
                                                          .kind = kind,
                                                          .unit = is_count ? "counted" : "",
                                                          .rate_name = is_count ? name + ".rate" : "",
                                                          .is_users_own = true});
  const stats::Figure& figure = own_figures_[static_cast<std::size_t>(index)];
  require(own_figures_.size() <= kMostOwnFigures, "a journey may have at most 100 figures of its own");
  require(figure.kind == kind, fmt::format("'{}' names both a count and a time; rename one", name));
  return figure;
}

void Journey::add_unwritten_words(std::string_view text, Words which,
                                  std::vector<std::string>& secrets) const {
  text = text.substr(0, kSearchedForSecrets);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of("/?&=;,:'\"{}[]() \n"));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    const bool may_be_secret = which == Words::kTokens
                                   ? looks_random(word)
                                   : !word.empty() && to_unsigned(word).value_or(UINT64_MAX) > 99'999;
    if (!may_be_secret || source.text.find(word) != std::string::npos ||
        basis.url.target.find(word) != std::string::npos)
      continue;
    secrets.emplace_back(word);
    secrets.push_back(http::percent_decoded(word));
  }
}

void Journey::note_late_failure(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (late_failure_.empty()) late_failure_ = text;
}

std::string Journey::take_late_failure() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(late_failure_, {});
}

}  // namespace hello::load::journey
