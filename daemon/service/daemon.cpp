#include "service/daemon.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <utility>  // Boost 1.74's Asio uses it without including it.
// clang-format off
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
// clang-format on
#include <algorithm>
#include <array>
#include <ranges>
#include <thread>

#include "service/background_tasks.h"
#include "service/scanner.h"
#include "service/systemd.h"
#include "storage/format.h"
#include "util/log.h"

namespace tidemark {
namespace {

namespace asio = boost::asio;
using Local = asio::local::stream_protocol;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr Duration k_stop_timeout = 2s;
constexpr std::size_t k_max_waiting_events = 100'000;

// Signals are blocked until the loop has its handlers.
void set_signal_mask(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(how, &signals, nullptr);
}

// The event loop. It never touches the disk, so no hung read or long recompute delays a signal or the watchdog.
class EventLoop {
 public:
  EventLoop(std::string database, MessageQueue& queue) : database_(std::move(database)), message_queue_(queue) {
    if (const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC); fd >= 0) inotify_.assign(fd);
    acceptor_.assign(Local(), dup(create_control_socket(database_).get()));
    if (const auto timeout = get_watchdog_timeout())
      heartbeat_interval_ = std::clamp(*timeout / 3, 1ms, heartbeat_interval_);
  }
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop() { remove_control_socket(database_); }

  int get_inotify_descriptor() { return inotify_.native_handle(); }

  // The loop ends when all threads have. If one throws, the others are stopped.
  void add_thread(const std::function<void(const std::stop_token&)>& body) {
    ++running_;
    threads_.emplace_back([this, body](const std::stop_token& stop) {
      std::exception_ptr failure;
      try {
        body(stop);
      } catch (...) {
        failure = std::current_exception();
      }
      asio::post(io_, [this, failure] {
        if (failure) failure_ = failure;
        begin_stop();
        if (--running_ == 0) io_.stop();
      });
    });
  }

  void run() {
    await_signal();
    await_events();
    await_client();
    notify_systemd("READY=1");
    send_watchdog_heartbeat();
    io_.run();
    threads_.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void await_signal() {
    signals_.async_wait([this](error_code /*unused*/, int signal) {
      if (signal == SIGHUP) {
        notify_systemd("RELOADING=1");
        message_queue_.post([](MessageBatch& batch) { batch.reload_done = [] { notify_systemd("READY=1"); }; });
      } else {
        begin_stop();
      }
      await_signal();
    });
  }

  void begin_stop() {
    if (std::exchange(is_stopping_, true)) return;
    notify_systemd("STOPPING=1");
    message_queue_.post([](MessageBatch& batch) { batch.is_stopping = true; });
    for (auto& thread : threads_) thread.request_stop();
    stop_timer_.expires_after(k_stop_timeout);
    stop_timer_.async_wait([this](error_code /*unused*/) {
      // Committed transactions are complete, and an open one is rolled back.
      log("stopped without waiting for work that is stuck or long; the next start takes it up");
      remove_control_socket(database_);
      _exit(failure_ ? 2 : 0);
    });
  }

  void forward_events() {
    auto events = read_events(get_inotify_descriptor());
    if (events.empty()) return;
    const auto add = [&](MessageBatch& batch) {
      if (batch.events.size() > k_max_waiting_events) batch.events = {{-1, IN_Q_OVERFLOW}};
      batch.events.append_range(events | std::views::as_rvalue);
    };
    // A scan of many new directories removes an old watch for each.
    message_queue_.post(add,
                        std::ranges::all_of(events, [](const RawEvent& event) { return event.mask == IN_IGNORED; }));
  }

  void await_events() {
    if (!inotify_.is_open()) return;
    inotify_.async_wait(asio::posix::stream_descriptor::wait_read, [this](error_code /*unused*/) {
      forward_events();
      await_events();
    });
  }

  void await_client() {
    acceptor_.async_accept([this](error_code error, Local::socket socket) {
      if (!error) serve(std::make_shared<Client>(std::move(socket)));
      await_client();
    });
  }

  struct Client {
    explicit Client(Local::socket connection) : socket(std::move(connection)), timer(socket.get_executor(), 1s) {}

    void respond(const std::string& text) {
      error_code gone;
      socket.send(asio::buffer(text), 0, gone);
    }

    Local::socket socket;
    asio::steady_timer timer;  // Disconnects a client that sends nothing.
    std::array<char, k_max_request_bytes> request{};
  };

  void serve(const std::shared_ptr<Client>& client) {
    client->timer.async_wait([client](error_code cancelled) {
      if (!cancelled) std::ignore = client->socket.cancel(cancelled);
    });
    client->socket.async_receive(asio::buffer(client->request), [this, client](error_code error, std::size_t size) {
      client->timer.cancel();
      if (error) return;
      const RequestType request{client->request[0]};
      if (request == RequestType::state) return client->respond(message_queue_.get_state());
      forward_events();  // Files dropped before the request must precede it in the queue.
      const auto response = [this, client](const std::string& text) {
        asio::post(io_, [client, text] { client->respond(text); });
      };
      message_queue_.post([&](MessageBatch& batch) {
        batch.sync_requests.push_back({request, {client->request.data() + 1, size - 1}, response});
      });
    });
  }

  void send_watchdog_heartbeat() {
    notify_systemd("WATCHDOG=1\nSTATUS=" + escape_control_characters(message_queue_.get_state()));
    heartbeat_timer_.expires_after(heartbeat_interval_);
    heartbeat_timer_.async_wait([this](error_code /*unused*/) { send_watchdog_heartbeat(); });
  }

  std::string database_;
  MessageQueue& message_queue_;
  asio::io_context io_;
  asio::signal_set signals_{io_, SIGTERM, SIGINT, SIGHUP};
  asio::posix::stream_descriptor inotify_{io_};
  Local::acceptor acceptor_{io_};
  asio::steady_timer heartbeat_timer_{io_}, stop_timer_{io_};
  Duration heartbeat_interval_ = 2s;
  std::vector<std::jthread> threads_;
  int running_ = 0;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_daemon(const std::string& database, const std::string& drop_directory, const SettingsSource& settings) {
  std::signal(SIGPIPE, SIG_IGN);  // A log that nobody reads any more is no reason to stop.
  set_signal_mask(SIG_BLOCK);
  storage::Database db(database, storage::Access::create);
  if (!db.claim_for_daemon()) {
    throw Error("another tidemark daemon is already running on {}; stop that one first", db.get_path());
  }
  db.check_integrity_if_small();
  if (storage::inspect_format(db) != storage::Format::current) {
    // An upgrade can exceed systemd's start timeout, and a signal may safely interrupt it.
    notify_systemd("EXTEND_TIMEOUT_USEC=3600000000\nSTATUS=upgrading the database");
    set_signal_mask(SIG_UNBLOCK);
  }
  Materializer materializer(db);
  set_signal_mask(SIG_BLOCK);
  load_settings(materializer.get_settings().toml, settings);

  MessageQueue queue;
  EventLoop loop(db.get_path(), queue);
  set_signal_mask(SIG_UNBLOCK);
  loop.add_thread([&, inotify = loop.get_inotify_descriptor()](const std::stop_token& /*unused*/) {
    Scanner(materializer, settings, drop_directory, inotify, queue).run();
  });
  for (const auto task : {run_alert_loop, run_publish_loop, run_prune_loop}) {
    loop.add_thread([&, task](const std::stop_token& stop) { task(db.get_path(), queue, stop); });
  }
  loop.run();
  queue.take({});  // Pending requests hold sockets, which must not outlive the loop.
  log("stopped");
}

}  // namespace tidemark
