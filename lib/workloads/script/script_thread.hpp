#pragma once

#include "workloads/http/response_check.hpp"
#include "workloads/script/mistakes.hpp"
#include "workloads/script/raw_request.hpp"
#include "workloads/script/wrk_state.hpp"

namespace hello::load::script {

/// One thread's Lua state, and the callbacks that it runs for requests. Whatever runs the script's code
/// throws a ScriptError.
class ScriptThread {
 public:
  /// Stands for a connection's `wrk.connection`.
  enum class ConnectionTable : int {};

  /// Runs the top level. `rank` counts from 0.
  ScriptThread(Script& script, std::uint32_t rank, const net::Endpoint& address);

  /// Runs `init`, and sees which callbacks there are. After this the thread's address is settled.
  void initialize();

  WrkState& state() { return state_; }
  bool has_response() const { return has_response_; }
  bool has_delay() const { return has_delay_; }
  bool reads_bodies() const { return has_response_ && response_arguments_ >= 3; }
  bool checks_bodies() const { return reads_bodies() && state_.script().usage.reads("wrk.fail"); }
  /// What a script without a `request` function sends every time, and otherwise null.
  Batch* static_batch() { return is_static_ ? &static_batch_ : nullptr; }
  /// Whether a script without a `request` function has changed `wrk` since its request was built.
  bool static_batch_is_stale();

  ConnectionTable add_connection();
  void remove_connection(ConnectionTable connection);

  /// Fills `batch`. Returns false if the script stopped the thread and returned nothing.
  bool request(ConnectionTable connection, Batch& batch);
  /// Returns the reason if the script called `wrk.fail`.
  const std::optional<std::string>& response(ConnectionTable connection, const ResponseCheck& answer,
                                             const RawRequest& asked);
  Duration delay(ConnectionTable connection);

  // For the script's thread object.
  void stop() { is_stopped_ = true; }
  bool is_stopped() const { return is_stopped_; }
  const net::Endpoint& address() const { return address_; }
  /// Throws a UsageError unless the user named the address.
  void set_address(const net::Endpoint& address);
  const http::Target& target() const { return own_target_ ? *own_target_ : state_.script().target; }

 private:
  /// Sets `wrk.connection`, and pushes the global whose name is at `name_slot` if that is a function.
  bool push_callback(int name_slot, ConnectionTable connection);
  /// Takes the result of `request` off the stack.
  void pop_batch(Batch& batch);
  void parse(Batch& batch);
  void push_headers(const http::Headers& headers);

  WrkState state_;
  net::Endpoint address_;
  std::optional<http::Target> own_target_;
  Batch static_batch_;
  bool is_initialized_ = false;
  bool is_static_ = false;
  bool has_response_ = false;
  bool has_delay_ = false;
  bool is_stopped_ = false;
  /// The first `response` function, and how many of its arguments it can see. No others are built for it.
  const void* first_response_ = nullptr;
  int response_arguments_ = 0;
  RequestMistakes mistakes_;
};

/// Pushes what a script knows as a thread: `get`, `set`, `stop` and `addr`. Only the thread's own state and
/// the main state get one, and the main state runs only while no thread does, so it needs no lock.
void push_thread_object(lua_State* lua, ScriptThread& thread);

}  // namespace hello::load::script
