#pragma once

#include <map>
#include <string>

namespace hello::server {

/// The users in a file of `user:hash` lines, as `htpasswd -B` writes it.
class PasswordFile {
 public:
  /// Throws a UsageError that names the line, without quoting it.
  explicit PasswordFile(const std::string& path);

  bool empty() const { return hashes_.empty(); }
  bool has_user(const std::string& user) const { return hashes_.contains(user); }

  /// As slow as the hash is meant to be, for an unknown user too.
  bool matches(const std::string& user, const std::string& password) const;

 private:
  std::map<std::string, std::string> hashes_;
};

}  // namespace hello::server
