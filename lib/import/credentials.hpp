#pragma once

#include <map>
#include <set>

#include "import/created_ids.hpp"
#include "import/given_values.hpp"
#include "import/recording.hpp"

namespace hello::load::import {

/// Keeps a recording's credentials out of its scenario. One that an earlier response gave becomes a capture
/// in that step, so each user gets its own. Any other becomes an environment variable. Every other value that
/// a server made up and a later request sent is captured too.
///
/// The functions that return text return it as a scenario writes it, with `${name}` for each credential.
class Credentials {
 public:
  struct Variable {
    std::string name;
    std::string environment_name;  ///< Empty for a capture.
    std::string purpose;           ///< In words, for the person who must set it.
    // For a capture.
    std::size_t step = 0;
    json::Value capture;
    bool is_escaped = true;  ///< A shell puts a variable's value in as it is.
  };

  explicit Credentials(Recording& recording);

  /// The values that follow are sent by the recording's request at `index`.
  void begin_step(std::size_t index) { step_ = index; }

  /// The value of a form's field, a query's parameter or a JSON member.
  std::string field(std::string_view name, std::string_view value);
  /// Empty if the header is not needed.
  std::optional<std::string> header(std::string_view name, std::string_view value);
  /// A path with its query, or a form, which stay percent-encoded.
  std::string target(std::string_view text);
  std::string encoded_fields(std::string_view text);
  /// Text of no known structure.
  std::string free_text(std::string_view text);

  /// Text for a person, with `***` in place of the credentials that were found.
  std::string struck_out(std::string text) const;

  const std::vector<Variable>& variables() const { return variables_; }

 private:
  bool is_credential(std::string_view name, std::string_view value, bool is_parameter) const;
  /// The variable for `value`, if an earlier response gave it as an ID.
  std::optional<std::string> created_id(std::string_view label, std::string_view value);
  /// The same for any value that the server seems to have made up.
  std::optional<std::string> given(std::string_view name, std::string_view value);
  /// The name of a variable that captures `value`, or empty if no response gave it.
  std::string capture(std::string_view name, std::string_view value);
  std::string hide(std::string_view name, std::string_view value);
  /// Escapes `${`, and replaces shell variables and the credentials that are already known.
  std::string literal(std::string_view text, bool finds_given_words = false);
  /// The longest credential that `text` begins with, and its variable. Null if there is none.
  const std::pair<const std::string, std::string>* credential_at(std::string_view text) const;
  std::string shell_variable(std::string_view marked_name);
  std::optional<std::string> cookies(std::string_view header_value);
  std::string cookie_value(std::string_view name, std::string_view value);
  std::string unused_name(std::string_view wanted);

  Recording& recording_;
  GivenValues given_;
  std::vector<CreatedId> created_ids_;
  std::size_t step_ = 0;
  std::vector<Variable> variables_;
  std::map<std::string, std::string, std::less<>> names_by_value_;     ///< Of credentials.
  std::map<std::string, std::string, std::less<>> captures_by_value_;  ///< What `capture` has answered.
  std::map<std::string, std::vector<std::string>, std::less<>> cookie_variables_;  ///< By the cookie's name.
  std::set<std::string> names_;
};

}  // namespace hello::load::import
