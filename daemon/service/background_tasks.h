#pragma once

// The daemon's tasks besides ingest. Each has its own thread and connection, so that none delays ingest.

#include <stop_token>
#include <string>

#include "service/message_queue.h"

namespace tidemark {

// Each runs until `stop` is requested.
void run_alert_loop(const std::string& database, MessageQueue& scanner, const std::stop_token& stop);
void run_publish_loop(const std::string& database, MessageQueue& scanner, const std::stop_token& stop);
void run_prune_loop(const std::string& database, MessageQueue& scanner, const std::stop_token& stop);

}  // namespace tidemark
