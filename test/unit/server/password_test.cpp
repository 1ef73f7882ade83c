#include <gmock/gmock.h>

#include <future>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "server/password_checker.hpp"

namespace hello::server {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// From htpasswd -B, with costs of 4 and 10.
const std::string kAlice = "alice:$2y$04$Cg/WllaidCbi3rSoIan9hex.Be.AD0cxy/8CrHbobHXoLd4SUrQF.";
const std::string kCarol = "carol:$2y$10$27qyjbXUwv78sLB608Qq6ejImKzckioZQ4LxrcmLXs/w/mwxeMgXS";

TEST(PasswordFile, IsReadAsPeopleSaveIt) {
  const TemporaryFolder folder;
  const PasswordFile file(folder.write("users", "\xef\xbb\xbf# users\r\n\r\n " + kAlice + ":a comment \r\n"));
  EXPECT_TRUE(file.matches("alice", "open: sesame"));
  EXPECT_FALSE(file.matches("alice", std::string("open: sesame\0x", 14)));
  EXPECT_FALSE(file.matches("alice", std::string(600, 'x')));
  EXPECT_FALSE(file.matches("nobody", "open: sesame"));
}

TEST(PasswordFile, ABadLineIsPlacedButNotQuoted) {
  const TemporaryFolder folder;
  for (const std::string& line : std::vector<std::string>{"hunter2", "bob:hunter2", "bob:$apr1$hunter2$x",
                                                          "bob:{SHA}hunter2", kCarol.substr(0, 50), kAlice}) {
    EXPECT_THAT([&] { PasswordFile(folder.write("users", kAlice + "\n" + line)); },
                ThrowsMessage<UsageError>(AllOf(HasSubstr("line 2"), Not(HasSubstr("hunter2")))));
  }
  EXPECT_THROW(PasswordChecker(folder.write("users", "# nobody\n")), UsageError);
}

TEST(PasswordChecker, HashesOnceAndForgetsOnReload) {
  const TemporaryFolder folder;
  const Credentials carol{"carol", "slow"};
  std::vector<std::promise<bool>> answers(2 * PasswordChecker::kMaxWaiting);
  PasswordChecker checker(folder.write("users", kCarol));
  EXPECT_EQ(checker.cached(carol), std::nullopt);
  for (std::promise<bool>& answer : answers) {
    ASSERT_TRUE(checker.check(carol, "here", [&](bool is_valid) { answer.set_value(is_valid); }));
  }
  for (std::promise<bool>& answer : answers) EXPECT_TRUE(answer.get_future().get());
  EXPECT_EQ(checker.cached(carol), true);

  checker.reload();
  EXPECT_EQ(checker.cached(carol), std::nullopt);
}

TEST(PasswordChecker, AFloodOfGuessesIsBoundedAndCannotHoldUpOthers) {
  const TemporaryFolder folder;
  std::atomic<std::size_t> guesses_answered = 0;
  std::promise<std::size_t> guesses_before;
  PasswordChecker checker(folder.write("users", kCarol));
  std::size_t queued = 0;
  while (checker.check({"carol", std::to_string(queued)}, "guesser", [&](bool) { ++guesses_answered; })) {
    ASSERT_LT(++queued, PasswordChecker::kMaxWaiting);
  }
  ASSERT_TRUE(
      checker.check({"carol", "slow"}, "honest", [&](bool) { guesses_before.set_value(guesses_answered); }));
  EXPECT_LT(guesses_before.get_future().get(), queued);
}

}  // namespace
}  // namespace hello::server
