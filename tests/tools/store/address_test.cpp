#include "tools/store/catalog/address.h"

#include "netlift/error.h"
#include "support/tensors.h"

namespace netlift::store {
namespace {

TEST(Address, OfAFileMayHoldAnEqualsSign) {
  for (const char* path : {"netlift.db", "my models", "lr=0.1.db", "./host=a", "/data/year=2024/m",
                           "me@example.org.db", "12:30.db", "./password=x.db", "../a=b"}) {
    EXPECT_EQ(dialect_of(path), Dialect::sqlite) << path;
  }
}

TEST(Address, ThatLooksLikeSettingsIsNeverAFile) {
  for (const char* settings :
       {"dbname=shop", "dbname=shop.db", "database=shop", "dbnme=shop", " connect_timeout=5 host=a",
        "host=/run/postgresql", "Host=a;Database=shop;Pwd=x", "shop password=x",
        "/run password = x", "postgres://me:p%40ss@a:1/shop?user=me@example.org",
        "postgresql:///shop"}) {
    EXPECT_EQ(dialect_of(settings), Dialect::postgres) << settings;
  }
}

TEST(Address, WithATypingMistakeIsRefusedWithoutItsPassword) {
  for (const char* address : {"me:hunter2@a/shop", "postgresql:/me:hunter2@a/shop",
                              " postgresql://me:hunter2@a/shop", "jdbc:postgresql://me:hunter2@a",
                              "mysql://me:hunter2@a", "postgresql://me:x@hunter2@a/shop",
                              "postgresql://me:hunter2/x@a/shop", "me:hunter2@a://shop"}) {
    EXPECT_THAT([&] { dialect_of(address); },
                ::testing::ThrowsMessage<Error>(::testing::Not(::testing::HasSubstr("hunter2"))))
        << address;
  }
  EXPECT_REFUSED(dialect_of(std::string(1 << 20, ':')), "more than 8192 bytes");
  EXPECT_REFUSED(check_postgres_setting("user", "password=hunter2"), "not valid");
  EXPECT_REFUSED(check_postgres_setting("dbname", "postgresql://me:hunter2@a"), "not valid");
  EXPECT_REFUSED(check_postgres_setting("port", "hunter2"), "not valid");
}

TEST(Address, MayHoldAnyPasswordAndFreeText) {
  check_postgres_setting("password", "a:b@password=");
  check_postgres_setting("application_name", "celery:worker@web1");
  check_postgres_setting("options", "-c app.tenant=urn:me@example.org");
}

TEST(Address, LosesItsPasswordInAMessage) {
  EXPECT_EQ(without_passwords("no \"postgresql://me:p@ss@a:1/shop\" or password='a b' here"),
            "no \"postgresql://me:***@a:1/shop\" or password=*** here");
  EXPECT_EQ(without_passwords("no \"host=a password = b\" or Pwd=c"),
            "no \"host=a password = ***\" or Pwd=***");
  EXPECT_EQ(without_passwords("postgresql://USER:PASSWORD@HOST, not password=b"),
            "postgresql://USER:PASSWORD@HOST, not password=***");
}

}  // namespace
}  // namespace netlift::store
