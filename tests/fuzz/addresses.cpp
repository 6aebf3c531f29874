#include "fuzz/target.h"
#include "tools/store/catalog/address.h"

namespace netlift::fuzz {
namespace {

std::vector<Input> address_seeds() {
  std::vector<Input> seeds;
  for (const char* address : {
           "postgresql://ann:secret@db.example:5432/shop?sslmode=require&password=other",
           "host=db.example dbname=shop password='two words' application_name=celery:worker@web1",
           "Server=db.example;Database=shop;Pwd = secret",
           "ann:secret@db.example/shop",
           "runs/lr=0.1/models.db",
       }) {
    seeds.push_back({"address", address});
  }
  return seeds;
}

void run_address(const Input& input) {
  store::without_passwords(input.content);
  store::dialect_of(input.content);
  store::check_postgres_setting("host", input.content);
}

}  // namespace

Target address_target() { return {address_seeds, run_address}; }

}  // namespace netlift::fuzz
