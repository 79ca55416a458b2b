#include "export/page_shell.h"

#include <zlib.h>

#include "base/text.h"
#include "export/page.h"

/* Higher levels take three times as long on columns of digits, to save a twentieth. */
#define DEFLATE_LEVEL 3
#define DEFLATE_ROOM_BYTES (64u << 10)
#define MAX_NAME_BYTES 2048u
#define PLAIN_ROWS 15u
#define PLAIN_COLUMNS 120u

/* The browser itself holds the page to making no request. */
#define POLICY                                                                        \
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " \
	"img-src data:"

/* The build makes these from web/. */
extern const char cw_page_style[], cw_page_script[];

static void put(struct cw_page *page, const char *markup)
{
	fputs(markup, page->out);
	page->bytes += strlen(markup);
}

static void put_text(struct cw_page *page, const char *text)
{
	for (; *text; text++)
		put(page, *text == '<'   ? "&lt;"
		          : *text == '>' ? "&gt;"
		          : *text == '&' ? "&amp;"
		          : *text == '"' ? "&quot;"
		                         : (char[]){ *text, 0 });
}

struct cw_report cw_page_open_plain_text(struct cw_page *page)
{
	if (!(page->plain_stream = open_memstream(&page->plain_text, &page->plain_bytes)))
		cw_out_of_memory();
	return (struct cw_report){ .out = page->plain_stream,
		                   .max_rows = PLAIN_ROWS,
		                   .columns = PLAIN_COLUMNS };
}

void cw_page_begin(struct cw_page *page, const char *title)
{
	char *printable = cw_text_printable(title, PLAIN_COLUMNS);

	put(page, CW_PAGE_SIGNATURE
	    "<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	    "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
	    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	    "<link rel=\"icon\" href=\"data:,\">\n<title>");
	put_text(page, printable);
	put(page, " - Causeway</title>\n<style>\n");
	put(page, cw_page_style);
	put(page, "</style>\n<body>\n<pre id=\"plain\">");
	fclose(page->plain_stream);
	put_text(page, page->plain_text);
	free(page->plain_text);
	put(page, "</pre>\n");
	free(printable);
}

void cw_page_end(struct cw_page *page)
{
	put(page, "<script type=\"module\">\n");
	put(page, cw_page_script);
	put(page, "</script>\n</body>\n</html>\n");
}

static void pack(struct cw_page_part *part, const char *data, size_t size, int flush)
{
	z_stream *stream = part->deflater;

	stream->next_in = (Bytef *)data;
	stream->avail_in = (uInt)size;
	do {
		cw_vec_reserve(&part->packed, part->packed.count + DEFLATE_ROOM_BYTES);
		stream->next_out = part->packed.items + part->packed.count;
		stream->avail_out = DEFLATE_ROOM_BYTES;
		deflate(stream, flush);
		part->packed.count += DEFLATE_ROOM_BYTES - stream->avail_out;
	} while (!stream->avail_out);
}

static ssize_t write_to_part(void *part, const char *data, size_t size)
{
	pack(part, data, size, Z_NO_FLUSH);
	return (ssize_t)size;
}

struct cw_json *cw_part_begin(struct cw_page_part *part)
{
	*part = (struct cw_page_part){ .deflater = cw_new(z_stream) };
	part->json.out = fopencookie(part, "w", (cookie_io_functions_t){ .write = write_to_part });
	if (!part->json.out || deflateInit(part->deflater, DEFLATE_LEVEL) != Z_OK)
		cw_out_of_memory();
	return &part->json;
}

size_t cw_part_seal(struct cw_page_part *part)
{
	if (part->deflater) {
		fclose(part->json.out);
		pack(part, NULL, 0, Z_FINISH);
		deflateEnd(part->deflater);
		free(part->deflater);
		part->deflater = NULL;
	}
	return (part->packed.count + 2) / 3 * 4;
}

static void put_base64(FILE *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t count = CW_MIN(size - at, 3);
		uint32_t bits = 0;

		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
	}
}

void cw_page_add(struct cw_page *page, const char *name, struct cw_page_part *part)
{
	page->bytes += cw_part_seal(part);
	put(page, "<script type=\"text/plain\" data-part=\"");
	put(page, name);
	put(page, "\">");
	put_base64(page->out, part->packed.items, part->packed.count);
	put(page, "</script>\n");
	cw_vec_free(&part->packed);
}

void cw_json_name(struct cw_json *json, const char *key, const char *text)
{
	if (strnlen(text, MAX_NAME_BYTES + 1) <= MAX_NAME_BYTES) {
		cw_json_text(json, key, text);
		return;
	}

	char *start = cw_format("%.*s...", (int)MAX_NAME_BYTES, text);

	cw_json_text(json, key, start);
	free(start);
}

uint64_t cw_number_of(struct cw_numbering *numbering, uint64_t id)
{
	uint64_t number = cw_map_get(&numbering->numbers, id);

	if (!number) {
		cw_vec_push(&numbering->ids, id);
		cw_map_put(&numbering->numbers, id, number = numbering->ids.count);
	}
	return number - 1;
}

void cw_numbering_free(struct cw_numbering *numbering)
{
	cw_map_free(&numbering->numbers);
	cw_vec_free(&numbering->ids);
}
