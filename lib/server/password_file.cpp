#include "server/password_file.hpp"

#include <crypt.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::server {
namespace {

constexpr std::size_t kBcryptLength = 60;

/// Without the `$`, crypt would take a password in clear text for a DES hash.
bool is_usable_hash(const std::string& hash) {
  const int verdict = ::crypt_checksalt(hash.c_str());
  return hash.starts_with('$') && (verdict == CRYPT_SALT_OK || verdict == CRYPT_SALT_METHOD_LEGACY) &&
         (!hash.starts_with("$2") || hash.size() == kBcryptLength);
}

}  // namespace

PasswordFile::PasswordFile(const std::string& path) {
  const std::string text = read_text_file(path);
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = trim(take_until(rest, '\n'));
    if (line.empty() || line[0] == '#') continue;
    const std::string user(trim(take_until(line, ':')));
    // As in nginx, a comment may follow a second colon.
    const std::string hash(trim(take_until(line, ':')));
    if (user.empty() || !is_usable_hash(hash)) {
      throw UsageError(
          fmt::format("{}, line {}: expected user:hash, as 'htpasswd -B' writes it", path, number));
    }
    if (!hashes_.emplace(user, hash).second) {
      throw UsageError(fmt::format("{}, line {}: a second entry for '{}'", path, number, printable(user)));
    }
  }
}

bool PasswordFile::matches(const std::string& user, const std::string& password) const {
  if (empty() || password.find('\0') != std::string::npos) return false;
  const auto entry = hashes_.find(user);
  const std::string& hash = (entry != hashes_.end() ? entry : hashes_.begin())->second;
  const auto scratch = std::make_unique<crypt_data>();
  const char* result = ::crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof(crypt_data));
  return result != nullptr && std::string_view(result).size() == hash.size() &&
         CRYPTO_memcmp(result, hash.data(), hash.size()) == 0 && entry != hashes_.end();
}

}  // namespace hello::server
