// A journey cannot be fooled into passing.

#include "support/journeys.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST_F(Journeys, AFailedCheckFailsItsResponseEvenInsidePcall) {
  const LoadRun run = play(R"(
    user:send{name = "first", path = "/"}
    pcall(user.check, user, "has items", false, "none")
    user:send{name = "second", path = "/"})",
                           {"-c1", "-n3"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run["/errors/check"], 3) << run;
  EXPECT_EQ(run["/rounds/failed"], 3);
  EXPECT_EQ(run.result["steps"].size(), 1);
  EXPECT_THAT(run.out, HasSubstr("has items (line 4)"));
}

TEST_F(Journeys, ALaterCheckFailsOnlyTheRoundAndStillTheRun) {
  const std::string round =
      "user:send{path = '/'} user:think('1ms') user.n = (user.n or 0) + 1 user:check('odd', user.n % 4 ~= 1)";
  const LoadRun run = play(round, {"-c1", "-n9"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run["/requests/valid"], 9);
  EXPECT_THAT(run.out, AllOf(HasSubstr("2 of 8 rounds failed a check"), HasSubstr("expected odd")));
  EXPECT_EQ(play(round, {"-c1", "-n9", "--threshold=failed_rounds<30%"}).status, 0);
  EXPECT_EQ(play(round, {"-c1", "-n9", "--threshold=error_rate<10%"}).status, 1);
}

TEST_F(Journeys, BytesThatAreNoTextAreNotSentAsJson) {
  const LoadRun run = play(R"(user:send{path = "/echo", json = {a = "\255"}})", {"-c1", "-n1"});
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.out + run.err, HasSubstr("a string that is not UTF-8 cannot become JSON"));
}

TEST_F(Journeys, AFailedRoundKeepsTheUsersPace) {
  const LoadRun run = play("user:send{path = '/status/500'} user:think('500ms')", {"--num_users=2", "-d1s"});
  EXPECT_THAT(run["/requests/failed"], AllOf(testing::Ge(2), testing::Le(6)));
}

TEST_F(Journeys, ARunInWhichNoRoundEndedPassesOnlyIfNothingWasLeftToSend) {
  const std::string start = "user:send{path = '/'} user:think('1h')";
  EXPECT_EQ(play(start, {"-c1", "-d500ms"}).status, 0);
  EXPECT_THAT(play(start + " user:send{path = '/status/500'}", {"-c1", "-d500ms"}).out,
              HasSubstr("FAILED: no round reached its end"));
}

TEST_F(Journeys, AnErrorInOneTeardownSparesTheOthers) {
  const LoadRun run =
      play("user:send{path = '/'}", {"-c5", "-n20"},
           "teardown = function(user) assert(user.id ~= 3) user:send{path = '/'} print('done') end");
  EXPECT_THAT(run.out, AllOf(HasSubstr("FAILED: the journey's teardown failed"),
                             HasSubstr("done\ndone\ndone\ndone\n")));
}

TEST_F(Journeys, AnExpectationThatIsNilIsAnError) {
  EXPECT_THAT(play("user:send{path = '/', expect = {body_contains = user.nope}}", {"-c1", "-n1"}).out,
              HasSubstr("expect is empty"));
}

TEST_F(Journeys, AWaitThatIsCutOffCountsOnlyAsFarAsItGot) {
  const LoadRun run =
      play("user:timed('job', function() user:send{path = '/'} user:wait('1h') end)", {"-c1", "-d500ms"});
  EXPECT_LT(named(run.result["figures"], "job")["cut_off"]["max_ns"], 60e9);
}

TEST_F(Journeys, ASecretInANameStaysHidden) {
  const std::string round =
      "local word = hello.env('WORD') user:send{name = 'as ' .. word, path = '/'} user:check('is ' .. word, "
      "false)";
  const LoadRun run = Load(server_.url_flags("/") + Arguments{round_flag(files_, round), "-c1", "-n1"},
                           {"env", "WORD=zq8zq8zq8"})
                          .wait();
  EXPECT_THAT(run.result.dump(), AllOf(HasSubstr("as ***"), Not(HasSubstr("zq8zq8"))));
}

TEST_F(Journeys, NeitherPcallNorTryHidesAFailedRequest) {
  const LoadRun hidden =
      play("pcall(function() user:send{path = '/status/500'} end) user:send{path = '/'}", {"-c1", "-n4"});
  EXPECT_EQ(hidden["/requests/failed"], 4);
  const LoadRun tried = play(R"(
    local reply, cause, failed = user:try{path = "/status/404"}
    assert(reply == nil and cause == "status" and failed.status == 404)
    user:send{path = "/"})",
                             {"-c1", "-n4"});
  EXPECT_EQ(tried.status, 1);
  EXPECT_EQ(tried["/requests/valid"], 2) << tried;
  EXPECT_EQ(tried["/rounds/failed"], 2);
  const LoadRun several =
      play("user:all{{path = '/'}, {path = '/status/500'}} error('went on')", {"-c1", "-n1"});
  EXPECT_EQ(several["/rounds/failed"], 1) << several;
}

TEST_F(Journeys, AMistakeStopsTheRunWithItsLine) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"local nothing; nothing.x = 1", "attempt to index"},
      {"pcall(user.send, user, {path = '/', exepct = {}})", "did you mean \"expect\"?"},
      {"user:send{path = '/', capture = {}}", "unknown member"},
      {"user:send{path = '/', expect = {body_contains = ''}}", "would check nothing"},
      {"pcall(coroutine.wrap(function() user:think(1) end))", "a coroutine of the script's own"},
      {"pcall(string.gsub, 'a', 'a', function() user:send{path = '/'} end)", "string.gsub"},
      {"coroutine.yield()", "outside a coroutine"},
      {"user:check(false, 'swapped')", "check takes a name"},
      {"user:check('lazy', function() return false end)", "check takes a name"},
      {"user:think(500)", "has no unit"},
      {"user:count('round')", "choose another name"},
      {"local _ = user:send{path = '/'}.staus", "did you mean \"status\"?"},
      {"os.exit(0)", "os.exit"},
      {"while true do pcall(function() for i = 1, 1e9 do end end) end", "has not sent or waited"}};
  for (const auto& [code, message] : mistakes) {
    const LoadRun run = play(std::string("user:send{path = '/'}\n") + code, {"-c1", "-d20s", "-T1s"},
                             "after = function() print('cleaned up') end");
    EXPECT_EQ(run.status, 1) << code << run;
    EXPECT_THAT(run.out, AllOf(HasSubstr("journey.lua:3: "), HasSubstr(message), HasSubstr("cleaned up")))
        << code;
    EXPECT_EQ(run.result["complete"], false);
  }
}

TEST_F(Journeys, ARoundThatSendsNothingCannotSpinForEver) {
  const LoadRun run = play("", {"-c1", "-n1"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("sent nothing"));
}

TEST_F(Journeys, RefusesAFileThatIsNoJourney) {
  for (const auto& [text, message] : {std::pair("return {rounds = print}", "did you mean \"round\"?"),
                                      std::pair("function request() end", "give it to --script"),
                                      std::pair("return {\n round = }", "j.lua:2:")}) {
    const Outcome refused =
        run({performance_program(), "--scenario=" + files_.write("j.lua", text), server_.url()});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
}

TEST_F(Journeys, WhatAServerSendsFailsTheRoundAndNotTheScript) {
  for (const char* code :
       {"user:send{path = '/html'}:json()", "user:send{path = '/'} user:send{url = 'http://127.0.0.1:9/'}",
        "user:send{path = '/', headers = {A = user:send{path = '/echo', body = 'a\\nb'}.body}}",
        "hello.pick(user:send{path = '/echo', body = '[]'}:json())"}) {
    const LoadRun run = play(code, {"-c1", "-n2"});
    EXPECT_EQ(run["/errors/capture"], 2) << code << run;
    EXPECT_EQ(run.result["complete"], true);
  }
}

TEST_F(Journeys, PollingThatNeverEndsFails) {
  const LoadRun run = play("while true do user:send{path = '/'} user:wait('20ms') end", {"-c2", "-d0.5s"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run["/rounds/unfinished"], 2) << run;
}

TEST_F(Journeys, CleansUpAfterASignalToStop) {
  for (const int signal : {SIGINT, SIGHUP}) {
    Load job(
        server_.url_flags("/") +
        Arguments{"-c1", "-d60s",
                  round_flag(files_, "user:send{path = '/'} io.stderr:write('going') user:think('50s')", R"(
      teardown = function(user) user:send{path = "/?lag=600"}; print("torn down") end,
      after = function(user) user:send{path = "/?lag=600"}; print("cleaned up") end)")});
    ASSERT_TRUE(eventually([&] { return job.process().err().find("going") != std::string::npos; }));
    job.process().signal(signal);
    const LoadRun stopped = job.wait();
    EXPECT_EQ(stopped.status, 128 + signal);
    EXPECT_THAT(stopped.out, AllOf(HasSubstr("torn down"), HasSubstr("cleaned up")));
    EXPECT_EQ(stopped["/rounds/unfinished"], 1);
  }
}

TEST_F(Journeys, AFailedCleanUpFailsTheRun) {
  for (const std::string part : {"teardown", "after"}) {
    const LoadRun run = play("user:send{path = '/'}", {"-c1", "-n1"},
                             part + " = function(user) user:send{path = '/status/500'} end");
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, HasSubstr("the journey's " + part + " failed"));
  }
}

TEST_F(Journeys, TheScriptsTimeIsInNobodysLatency) {
  const LoadRun run = play(R"(
    user:send{path = "/?lag=2"}
    local done = hello.now() + 0.2
    while hello.now() < done do end)",
                           {"-c4", "-t1", "-n16"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_LT(run["/latency_ms/p75"], 150) << "each waits behind 200 to 600 ms of the others' code";
}

TEST_F(Journeys, ATokenFromAReplyStaysHiddenInAUrl) {
  const LoadRun run = play(R"(
    local token = user:send{path = "/base64/czNjcjN0LXdvcmQ="}.body
    user:send{path = "/anything/" .. token .. "?next=" .. token, expect = {status = 404}})",
                           {"-c1", "-n2"});
  EXPECT_THAT(run.out, HasSubstr("/anything/***?next=***"));
  EXPECT_THAT(run.out + run.result.dump(), Not(HasSubstr("s3cr3t")));
}

}  // namespace
}  // namespace hello::e2e
