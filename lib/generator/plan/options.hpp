#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "engine/pace/schedule.hpp"
#include "engine/response_check.hpp"
#include "notif/media_type.hpp"

namespace hello::load {

/// The least and the greatest value of an option.
struct Bounds {
  std::uint64_t least;
  std::uint64_t most;
};

inline constexpr Bounds kPortBounds{1, 65535};
inline constexpr Bounds kConnectionBounds{1, 100'000'000};
inline constexpr Bounds kUserBounds = kConnectionBounds;
inline constexpr Bounds kInFlightBounds{1, 10'000};
inline constexpr Bounds kThreadBounds{1, 1024};
inline constexpr Bounds kRequestBounds{1, 1'000'000'000'000'000};
inline constexpr Bounds kPayloadBounds{0, 16 * kMiB};
inline constexpr Bounds kFragmentBounds{1, 1024 * kMiB};
inline constexpr Bounds kPidBounds{1, INT32_MAX};

/// The most requests that one process may have in flight, over all its connections.
inline constexpr std::uint64_t kMostInFlight = 2'000'000;

/// What a caller asks of a run. Each member means what the `performance` flag of the same name does, and an
/// empty optional is a flag that was left out. `make_plan` checks them all.
struct Options {
  // The target.
  std::optional<std::string> url;
  std::optional<std::string> target_host;
  std::optional<std::uint64_t> target_port;
  std::optional<bool> tls;
  bool http2 = false;
  bool keep_alive = true;
  bool resend = false;
  Duration timeout = std::chrono::seconds(30);
  std::vector<std::string> source_addresses;
  std::optional<std::string> proxy;
  std::optional<std::string> unix_socket;
  std::optional<std::string> connect_to;

  // TLS.
  std::optional<std::string> ca_cert;
  bool insecure = false;
  std::string client_cert;
  std::string client_key;
  std::optional<std::string> client_key_passphrase_file;
  std::string tls_server_name;
  bool tls_resumption = true;

  // Requests and checks.
  std::optional<std::string> workload;
  std::optional<std::string> scenario;
  std::optional<std::string> targets;
  std::optional<std::string> script;
  std::vector<std::string> script_arguments;  ///< The words after the URL.
  std::optional<std::uint64_t> payload_size;
  std::optional<std::string> encoding;
  std::optional<std::string> call;
  std::optional<std::string> protoset;
  std::optional<std::string> method;
  std::vector<std::string> headers;  ///< Each like `Name: value`.
  std::string user;
  std::optional<std::string> body;
  std::optional<std::string> body_file;
  std::optional<StatusSet> expect_status;
  std::optional<std::string> expect_body_contains;
  std::optional<std::string> expect_body_file;

  // Streams.
  std::optional<std::uint64_t> expect_messages;
  std::optional<std::string> model;
  std::optional<std::string> prompts;
  std::optional<std::uint64_t> max_tokens;

  // WebSocket.
  std::optional<std::string> message_type;
  std::optional<std::uint64_t> fragment_size;
  std::optional<std::string> ignore_messages;

  // The load.
  std::optional<std::uint64_t> num_connections;
  std::uint64_t in_flight = 1;
  std::optional<std::uint64_t> num_threads;
  std::optional<std::uint64_t> number_of_requests;
  std::optional<Duration> duration;
  Duration warmup{};
  bool warm_up_until_steady = false;  ///< `--warmup=auto`.
  std::optional<double> rate;
  std::optional<std::string> stages;
  std::optional<Arrival> arrival;
  std::uint64_t seed = 1;
  std::optional<bool> find_max_rate;

  // Users, and what their clients do.
  std::optional<std::uint64_t> num_users;
  std::optional<std::string> user_stages;
  std::optional<double> user_rate;
  bool cookies = false;
  bool follow_redirects = false;
  bool compressed = false;
  std::vector<std::string> allowed_origins;  ///< `--allow_origin`.

  // The verdict, the server's figures, and many hosts.
  std::vector<std::string> thresholds;  ///< Each is one limit, or several with commas between them.
  std::optional<std::uint64_t> server_pid;
  std::optional<std::string> server_metrics;
  std::optional<Shard> shard;
  std::optional<WallTime> start_at;
};

/// `json`, `xml` or `cbor`, or empty for `auto`. Throws a UsageError.
std::optional<notif::Encoding> parse_encoding(std::string_view text);

/// Reads `30s:100,5m:100`. Each stage starts at the number before it, the first at 0. Throws a UsageError.
std::vector<Stage> parse_user_stages(std::string_view text);

/// Whether a `--message_type` is `text` rather than `binary`. Throws a UsageError for anything else.
bool is_text_type(std::string_view text);

/// An HTTP method in its usual spelling, or empty for empty text. Throws a UsageError.
std::string parse_method(std::string_view text);

}  // namespace hello::load
