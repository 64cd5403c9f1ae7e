#pragma once

#include <libpq-fe.h>

namespace sluice::store::postgres {

// Linking libpq would load Kerberos, LDAP and GnuTLS, and cost a single node megabytes of memory for nothing.
// So it is loaded on first use, and never unloaded.
class Libpq {
  // Converts to whichever function's pointer it initialises.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  static void* open();
  Symbol find(const char* name) const;

  void* handle_ = open();

 public:
  decltype(&PQconninfoParse) parse_url = find("PQconninfoParse");
  decltype(&PQconninfoFree) free_options = find("PQconninfoFree");
  decltype(&PQconnectdbParams) connect = find("PQconnectdbParams");
  decltype(&PQfinish) finish = find("PQfinish");
  decltype(&PQstatus) status = find("PQstatus");
  decltype(&PQerrorMessage) error_message = find("PQerrorMessage");
  decltype(&PQsetNoticeProcessor) set_notice_processor = find("PQsetNoticeProcessor");
  decltype(&PQsetnonblocking) set_nonblocking = find("PQsetnonblocking");
  decltype(&PQsocket) socket = find("PQsocket");

  decltype(&PQsendQuery) send_script = find("PQsendQuery");
  decltype(&PQsendQueryParams) send_query = find("PQsendQueryParams");
  decltype(&PQsendPrepare) send_prepare = find("PQsendPrepare");
  decltype(&PQsendQueryPrepared) send_prepared = find("PQsendQueryPrepared");
  decltype(&PQenterPipelineMode) enter_pipeline = find("PQenterPipelineMode");
  decltype(&PQpipelineSync) sync_pipeline = find("PQpipelineSync");
  decltype(&PQexitPipelineMode) exit_pipeline = find("PQexitPipelineMode");
  decltype(&PQflush) flush = find("PQflush");
  decltype(&PQconsumeInput) consume_input = find("PQconsumeInput");
  decltype(&PQisBusy) is_busy = find("PQisBusy");
  decltype(&PQnotifies) next_notification = find("PQnotifies");
  decltype(&PQfreemem) free = find("PQfreemem");

  decltype(&PQgetResult) next_result = find("PQgetResult");
  decltype(&PQclear) clear = find("PQclear");
  decltype(&PQresultStatus) result_status = find("PQresultStatus");
  decltype(&PQresultErrorField) error_field = find("PQresultErrorField");
  decltype(&PQcmdTuples) rows_changed = find("PQcmdTuples");
  decltype(&PQntuples) row_count = find("PQntuples");
  decltype(&PQftype) column_type = find("PQftype");
  decltype(&PQgetisnull) is_null = find("PQgetisnull");
  decltype(&PQgetvalue) value = find("PQgetvalue");
  decltype(&PQunescapeBytea) unescape_bytes = find("PQunescapeBytea");
};

// Throws StoreError if it is not installed.
const Libpq& libpq();

}  // namespace sluice::store::postgres
