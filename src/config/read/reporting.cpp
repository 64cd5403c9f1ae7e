#include "readers.hpp"
#include "sluice/core/text.hpp"

namespace sluice::config {
namespace {

// The URL may be a secret, so no error quotes it.
Receiver read_receiver(Section& section, std::string_view url_key) {
  Receiver receiver{.ca_file = as_file_path(section["ca_file"]).value_or("")};
  const Node node = section.required(url_key);
  if (const auto text = node.text(); text && node.document().options().needs_secrets) {
    auto url = parse_url(*text);
    if (url) receiver.url = std::move(*url);
    if (!url) node.error(url.error());
  }
  for (const Node& header : section["headers"].entries()) {
    if (!Headers::is_valid_name(header.key())) header.error("this is not a valid header name");
    receiver.headers.add(header.key(), trim(header.text().value_or("")));
  }
  return receiver;
}

AlertSettings read_alerts(const Node& node) {
  Section section(node);
  AlertSettings alerts{.webhook = read_receiver(section, "webhook")};
  assign(alerts.model_down_for, as_duration(section["model_down_for"], 0s));
  assign(alerts.repeat_after, as_duration(section["repeat_after"]));
  return alerts;
}

TraceSettings read_traces(const Node& node) {
  Section section(node);
  TraceSettings traces{.collector = read_receiver(section, "endpoint")};
  if (std::string& path = traces.collector.url.path; path.empty() || path == "/") path = "/v1/traces";
  assign(traces.service_name, section["service_name"].text());
  assign(traces.sample_percent, as_integer(section["sample_percent"], 0, 100));
  return traces;
}

}  // namespace

void read_reporting(Section& root, Config& config) {
  if (root["alerts"].exists()) config.alerts = read_alerts(root["alerts"]);
  if (root["traces"].exists()) config.traces = read_traces(root["traces"]);
}

}  // namespace sluice::config
