#!/bin/bash
# Prints the folder that holds the jars of the Kafka broker that the tests run, after fetching them with
# Maven if they are not there yet.
set -euo pipefail

version=3.9.0
cache=${XDG_CACHE_HOME:-$HOME/.cache}/hello
jars=$cache/kafka-$version

if [ ! -d "$jars" ]; then
  if ! command -v mvn >/dev/null; then
    echo "Fetching the Kafka broker needs Maven and Java 17 (Debian: maven, default-jre-headless)." >&2
    exit 1
  fi
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/fetch.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  cat >"$work/pom.xml" <<POM
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hello</groupId>
  <artifactId>test-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>$version</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
POM
  mvn --batch-mode --quiet --file "$work/pom.xml" -DoutputDirectory="$work/jars" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2
  # The folder appears complete or not at all. Another run may have won the race.
  mv --no-target-directory "$work/jars" "$jars" || [ -d "$jars" ]
fi
echo "$jars"
