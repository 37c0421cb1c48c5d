#pragma once

#include "storage/database.h"

namespace tidemark::storage {

constexpr int k_application_id = 0x5469'644D;  // "TidM"

// Increment it with any change to run assignment, evaluation, schema/derived.sql or schema/views.sql.
constexpr int k_rules_version = 7;

enum class Format {
  empty,
  outdated,  // Its facts have an older format, or its derived rows another k_rules_version.
  current,
};

// Throws an Error for a file of another program or a later tidemark, and for a snapshot of another version.
Format inspect_format(Database& db);

// Creates the tables, or migrates the facts and empties the derived tables. Call it inside a transaction.
void upgrade(Database& db);

// Empties the derived tables, so that they are materialized again from the facts.
void reset_derived_tables(Database& db);

}  // namespace tidemark::storage
