#pragma once

#include <string>
#include <vector>

#include "http/url.hpp"
#include "workloads/http/request.hpp"

namespace hello::load {

/// All that one user sent, received and checked, for `performance try`. One thread writes it, and it is read
/// after the run.
class Transcript {
 public:
  void name_steps(std::vector<std::string> names) { step_names_ = std::move(names); }

  // For each hop of a request.
  void on_request(const http::Url& origin, const http::ClientRequest& request);
  void on_status(int status);
  void on_field(std::string_view name, std::string_view value);
  void on_body(std::string_view piece);

  /// Something that the user did or met after its last request, such as a message on a WebSocket.
  void add_note(std::string text);

  /// Comes before `end_step` for a response that failed. The texts hold no secret.
  void on_failure(std::string_view cause, const Mismatch& mismatch);
  void end_step(const PreparedRequest& request, Duration latency, bool is_valid, StepAccount account);

  /// Safe for a terminal. It hides `secrets`, and those that any step showed to be one, in every step.
  std::string text(std::vector<std::string> secrets) const;

 private:
  struct Message {
    std::string first_line;
    http::Headers headers;
    std::string body;  ///< Its start.
    std::uint64_t body_size = 0;
  };

  struct Step {
    std::vector<Message> messages;  ///< Requests and responses in turn.
    std::string name;
    Duration latency{};
    std::string failure;
    StepAccount account;
    std::vector<std::string> notes;
  };

  std::vector<std::string> step_names_;
  std::vector<Step> steps_ = std::vector<Step>(1);  ///< The last has not ended.
};

}  // namespace hello::load
