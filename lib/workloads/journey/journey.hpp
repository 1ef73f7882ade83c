#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "workloads/common/request_flags.hpp"
#include "workloads/grpc/method.hpp"
#include "workloads/lua/program.hpp"
#include "workloads/scenario/table.hpp"

namespace hello::load::journey {

/// A CSV file that all threads share.
struct DataFile {
  std::vector<std::string> columns;
  std::vector<bool> is_secret;  ///< By column.
  scenario::Table table;
  std::string out_of_rows;  ///< The reason that a user gives for being done.
  /// How many rows this process has taken. Shards take them in turn.
  std::atomic<std::uint64_t> uniques = 0;
  std::atomic<std::uint64_t> nexts = 0;
};

/// The kinds of connection that a user may have to each origin.
enum class Route : std::uint8_t {
  kMain,
  kSide,  ///< For what must not hold up the main one.
  kWebSocket,
  kGrpc
};
inline constexpr std::size_t kRoutes = 4;

/// What all threads of a journey share. Any thread may call it.
class Journey : public lua::Program {
 public:
  Journey(lua::Source read, Planning& planning);

  /// Returns the workload's other channels.
  std::vector<http::ClientSettings> aim_at(const http::Target& target);
  const http::Target& target() const { return *target_; }
  /// Each `lane` is another connection of that kind.
  std::size_t first_channel(Route route, std::size_t lane = 0) const {
    return (lane * kRoutes + static_cast<std::size_t>(route)) * basis.origins.size();
  }

  // These throw a UsageError.

  /// A file beside the journey.
  std::string read_file(const std::string& name) const;
  DataFile& data_file(const std::string& name, const std::string& charset);
  /// The first call for a method may ask the server, with the headers of `request`, and blocks.
  const grpc::Method& method(const std::string& name, std::size_t origin, const http::ClientRequest& request);
  /// The declaration of one of the user's own figures.
  stats::Figure own_figure(std::string_view label, stats::Figure::Kind kind);

  void digest_data_files(InputDigest& digest) const;

  /// Adds the words of `text` that the journey does not spell out, and that so came from a reply or from
  /// data: all but small numbers, or only those that look like a token.
  enum class Words : bool { kTokens, kAll };
  void add_unwritten_words(std::string_view text, Words which, std::vector<std::string>& secrets) const;

  /// Keeps the first fault that no request answers for. Its words hold no secret.
  void note_late_failure(const std::string& text);
  std::string take_late_failure();

  RequestBasis basis;
  const std::uint32_t thread_count;
  const Shard shard;
  const std::uint64_t seed;
  const std::optional<Duration> duration;
  const bool users_return;  ///< A user that leaves may come back, and then has its rows again.
  std::atomic<std::uint64_t> cut_off_midway = 0;  ///< Rounds that were cut off with more to send.
  Duration longest_think{};                       ///< The longest mean pause that its text spells out.

 private:
  std::optional<std::vector<std::string>> protoset_;
  std::optional<http::Target> target_;
  std::vector<http::ClientSettings> channels_;

  mutable std::mutex mutex_;
  std::map<std::string, DataFile> data_files_;
  std::map<std::string, std::unique_ptr<const grpc::Method>> methods_;
  stats::Figures own_figures_;
  std::string late_failure_;
};

}  // namespace hello::load::journey
