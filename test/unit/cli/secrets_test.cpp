#include "cli/secrets.hpp"

#include <gmock/gmock.h>

#include "cli/input_digest.hpp"

namespace hello {
namespace {

TEST(SecretNames, AQueryGoesOnAfterALetterOutsideAscii) {
  EXPECT_EQ(without_secrets("/find?q=café&key=abc"), "/find?q=café&key=***");
}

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
                           "--passphrase",
                           "sid",
                           "connect.sid",
                           "cvv2",
                           "cardCvc",
                           "_wpnonce"}) {
    EXPECT_TRUE(is_secret_name(name)) << name;
  }
  for (const char* name : {"keyword", "author", "authority", "monkey", "keyboard", "passenger", "bypass",
                           "compass", "design", "signal", "assignee", "tokenizer", "max_tokens", "secretary",
                           "auth_file", "pin_count", "inside", "ticket", ""}) {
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

const std::string kJwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmVk-_x";

TEST(Redact, HidesWholeValuesAndNoSyntax) {
  const std::pair<std::string, const char*> cases[] = {
      {"bad " + kJwt + ".", "bad ***."},
      {R"('{"data":")" + kJwt.substr(0, 30) + "'", R"('{"data":"***')"},
      {"/reset/" + kJwt + "/form?next=Bearer%20" + kJwt, "/reset/***/form?next=Bearer%20***"},
      {"/a?sid=1,2;3&key=k&page=2", "/a?sid=***&key=***&page=2"},
      {"/a;jsessionid=1F/b?c=d", "/a;jsessionid=***/b?c=d"},
      {"image=a/b&password=c/d,e&n=1", "image=a/b&password=***&n=1"},
      {R"({"cvv":737,"pin": 12, "n":1})", R"({"cvv":***,"pin": ***, "n":1})"},
      {R"({"secrets":["a", "b\"c",3],"n":1})", R"({"secrets":["***", "***",***],"n":1})"},
      {R"({"auth":{"user":"ann","pass":"x y"}})", R"({"auth":{"user":"ann","pass":"***"}})"},
      {R"({"sent":"{\"password\":\"a\\\"b\",\"n\":1}"})", R"({"sent":"{\"password\":\"***\",\"n\":1}"})"},
      {R"({"api_key":"a","key":"AIzaSyD4kq9Zx7Lm2Pw8Rt"})", R"({"api_key":"***","key":"***"})"},
      {R"({"url":"http://ann:pw@host","token":"cut of')", R"({"url":"http://***@host","token":"***')"},
      {"{token: a b, user: ann}", "{token: ***, user: ann}"},
      {"Cookie: a=1, b=2\r\nAge: 3", "Cookie: ***\r\nAge: 3"},
      {"refused Bearer 9fA2k7Qz0pL4x8Vb, sorry", "refused Bearer ***, sorry"},
      {"<w:Password Type=\"a#b\"><![CDATA[x<y]]></w:Password>",
       "<w:Password Type=\"a#b\"><![CDATA[***]]></w:Password>"},
      {"<a><w:Password>x y</w:Password></a>", "<a><w:Password>***</w:Password></a>"},
      {"name=\"pwd\"\r\n\r\nx y\r\n--b", "name=\"pwd\"\r\n\r\n***\r\n--b"},
  };
  for (const auto& [text, shown] : cases) {
    EXPECT_EQ(without_secrets(text), shown);
    EXPECT_EQ(without_secrets(shown), shown);
  }
}

TEST(Redact, LeavesEvidence) {
  for (const char* text : {
           R"({"kvs":[{"key":"Zm9v","value":"djE="}],"keys":["a"],"sort_key":"2030-01-31"})",
           R"({"url":"http://host","mail":"ann@host","token":null,"auth":false,"token_type":"Bearer"})",
           R"({"code":"ResourceNotFoundException","ticket":42,"cursor":"eyJpZCI6MTIzNDV9","session":{}})",
           "<Error><Key>photos/1.jpg</Key></Error>",
           "POST /v1/keys:list?code=404",
       }) {
    EXPECT_EQ(without_secrets(text), text);
  }
}

/// `text` without the `known` secrets and those of the body `sent`.
std::string struck(std::string text, std::vector<std::string> known, std::string_view sent = "") {
  add_body_secret(sent, known);
  strike_out(text, known);
  return text;
}

TEST(StrikeOut, TakesOnlyTheSecretsOfARequestsBody) {
  EXPECT_EQ(struck(R"({"kvs":[{"value":"djE="}],"url":"http://host/api/swagger","echo":"hunter2"})", {},
                   R"({"value":"djE=","url":"http://host/x","password":"hunter2"})"),
            R"({"kvs":[{"value":"djE="}],"url":"http://host/api/swagger","echo":"***"})");
  EXPECT_EQ(struck(R"({"password":"password1","annual":"ann"})", {"password1", "password", "ann"}),
            R"({"password":"***","annual":"***"})");
}

TEST(StrikeOut, FindsASecretThatIsEscapedCutOrQuotedInPart) {
  EXPECT_EQ(struck(R"(a%2fb+c%22 "a\/b c\u0022")", {"a/b c\""}), R"(*** "***")");
  EXPECT_EQ(struck("no p@ss here", {"p%40ss"}), "no *** here");
  EXPECT_EQ(struck("'x 0123456' '456789ab y' '3456789' 012345...", {"0123456789ab"}),
            "'x ***' '*** y' '***' ***...");
  EXPECT_EQ(struck("t0k, s3ssion and pw1", {"Bearer t0k", "theme=dark; id=s3ssion", "Basic YW5uOnB3MQ=="}),
            "***, *** and ***");
}

TEST(InputDigest, IsWhatStoredResultsHold) {
  InputDigest digest;
  digest.add("body",
             R"({"key":"a","keys":["b"],"session":{"n":1.10},"token":null,"u":"http://h","m":"a@b"})");
  EXPECT_EQ(digest.content(), "f57726ffe127fd03");
  EXPECT_EQ(digest.hidden(), "43");
}

TEST(InputDigest, KeepsEverySecretOutOfItsContent) {
  const auto digests = [](const std::string& body) {
    InputDigest digest;
    digest.add("body", body);
    return std::pair(digest.content(), digest.hidden());
  };
  for (const auto& [a, b] : {std::pair<std::string, std::string>(kJwt, kJwt + "y"),
                             {R"({"cvv":"737"})", R"({"cvv":"738"})"},
                             {R"({"secrets":["a","b"]})", R"({"secrets":["a","c"]})"}}) {
    EXPECT_EQ(digests(a).first, digests(b).first) << a;
    EXPECT_NE(digests(a).second, digests(b).second) << a;
  }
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
