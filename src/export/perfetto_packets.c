#include "export/perfetto_packets.h"

#define FLUSH_BYTES (64u << 10)

enum { TRACE_PACKET = 1 };
enum { INTERNED_ID = 1, INTERNED_TEXT };
enum { STATE_CLEARED = 1 };

static void open_packet(struct cw_perfetto *file)
{
	bool is_first = !file->packet;

	file->packet = cw_proto_open(&file->bytes, TRACE_PACKET);
	cw_proto_uint(&file->bytes, PACKET_SEQUENCE, 1);
	if (is_first)
		cw_proto_uint(&file->bytes, PACKET_FLAGS, STATE_CLEARED);
}

size_t cw_perfetto_begin(struct cw_perfetto *file, unsigned field)
{
	open_packet(file);
	return cw_proto_open(&file->bytes, field);
}

size_t cw_perfetto_begin_at(struct cw_perfetto *file, unsigned field, uint64_t ns)
{
	open_packet(file);
	cw_proto_uint(&file->bytes, PACKET_TIMESTAMP, ns);
	return cw_proto_open(&file->bytes, field);
}

void cw_perfetto_end(struct cw_perfetto *file, size_t mark)
{
	cw_proto_close(&file->bytes, mark);
	cw_proto_close(&file->bytes, file->packet);
	if (file->bytes.count >= FLUSH_BYTES) {
		fwrite(file->bytes.items, 1, file->bytes.count, file->out);
		file->bytes.count = 0;
	}
}

void cw_perfetto_intern(struct cw_perfetto *file, unsigned table, uint64_t id, const char *text)
{
	size_t mark = cw_perfetto_begin(file, PACKET_INTERNED),
	       entry = cw_proto_open(&file->bytes, table);

	cw_proto_uint(&file->bytes, INTERNED_ID, id);
	cw_proto_text(&file->bytes, INTERNED_TEXT, text);
	cw_proto_close(&file->bytes, entry);
	cw_perfetto_end(file, mark);
}
