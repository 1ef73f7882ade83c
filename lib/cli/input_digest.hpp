#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/sha256.hpp"

namespace hello {

/// Tells apart the inputs that a result does not show: bodies, files and secrets.
///
/// A full digest of a secret would let a reader confirm a guess at it. So secrets stay out of `content`, and
/// go into `hidden`, which has only 251 values: one wrong guess in 251 fits it as well as the right one does,
/// and one change of a secret in 251 goes unnoticed.
class InputDigest {
 public:
  /// Adds a text or a file's bytes. Secrets are looked for in the first 64 KiB.
  void add(std::string_view label, std::string_view bytes);

  void add_hidden(std::string_view secret);

  /// Returns a flag's value as a result may show it, and adds what that leaves out: its secrets, and all of a
  /// value that is longer than `limit` bytes.
  std::string show(std::string_view flag, std::string_view value, std::size_t limit = 200);

  // In hexadecimal digits. Each is empty if nothing went into it.
  std::optional<std::string> content() const;
  std::optional<std::string> hidden() const;

 private:
  /// Adds the secrets in `text` to the hidden values, and returns what is left.
  std::string add_secrets(std::string_view flag, std::string_view text);

  std::optional<Sha256> content_;
  std::optional<unsigned> hidden_;
};

}  // namespace hello
