#include "cli/secrets.hpp"

#include <gmock/gmock.h>

#include "cli/input_digest.hpp"

namespace hello {
namespace {

TEST(SecretNames, AreKnownByWholeWords) {
  for (const char* name : {"access_token",
                           "accessToken",
                           "accesstoken",
                           "X-Api-Key",
                           "APIKey",
                           "apikey",
                           "key",
                           "key2",
                           "PHPSESSID",
                           "JSESSIONID",
                           "ASP.NET_SessionId",
                           "csrfmiddlewaretoken",
                           "Proxy-Authorization",
                           "Set-Cookie",
                           "sig",
                           "X-Amz-Signature",
                           "AWSAccessKeyId",
                           "client_secret",
                           "secretkey",
                           "PGPASSWORD",
                           "PassWord",
                           "db.pass",
                           "oauth2",
                           "auth",
                           "user[password]",
                           "user%5Bpassword%5D",
                           "--passphrase"}) {
    EXPECT_TRUE(is_secret_name(name)) << name;
  }
  for (const char* name :
       {"keyword", "author", "authority", "monkey", "keyboard", "passenger", "bypass", "compass", "design",
        "signal", "assignee", "tokenizer", "max_tokens", "secretary", "auth_file", ""}) {
    EXPECT_FALSE(is_secret_name(name)) << name;
  }
}

TEST(Redact, HidesOnlySecretsAndSaysWhatTheyWere) {
  const Redacted url =
      redact("url", "http://ann:pw@auth.test:81/?keyword=shoes&user[password]=a&author=ann&sig=b");
  EXPECT_EQ(url.text, "http://***@auth.test:81/?keyword=shoes&user[password]=***&author=ann&sig=***");
  EXPECT_THAT(url.secrets, testing::ElementsAre("ann:pw", "a", "b"));
  EXPECT_EQ(shown_value("header", "X-Author: ann"), "X-Author: ann");
}

TEST(Redact, HidesAFormsTokenAndLeavesItsLabels) {
  EXPECT_EQ(without_secrets(R"(<input name="csrfmiddlewaretoken" value="abc"><input name="q" value="x">)"),
            R"(<input name="csrfmiddlewaretoken" value="***"><input name="q" value="x">)");
  EXPECT_EQ(without_secrets("<meta name='csrf-token' content='cut sho"),
            "<meta name='csrf-token' content='***");
  for (const char* form : {R"(<label>Password:</label><input type="password" value="">)",
                           R"(Password: <input type="password" name="p">)"})
    EXPECT_EQ(without_secrets(form), form);
}

TEST(InputDigest, ManyWrongGuessesFitAPasswordEvenAcrossSeveralResults) {
  const auto digests = [](int pin) {
    std::string all;
    for (const std::string token : {"a", "b", "c"}) {
      InputDigest digest;
      digest.add("body", "token=" + token + "&password=" + std::to_string(pin));
      all += *digest.content() + *digest.hidden();
    }
    return all;
  };
  const std::string real = digests(1234);
  int fitting = 0;
  for (int pin = 0; pin < 10'000; ++pin) fitting += digests(pin) == real ? 1 : 0;
  EXPECT_THAT(fitting, testing::AllOf(testing::Ge(20), testing::Le(70)));
}

}  // namespace
}  // namespace hello
