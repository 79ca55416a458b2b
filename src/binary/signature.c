#include "binary/signature.h"

#include <dwarf.h>

#include "base/buf.h"

#define MAX_TYPE_DEPTH 16u

static void append(cw_buf *text, const char *piece)
{
	cw_buf_append(text, piece, strlen(piece));
}

/* After a blank, unless that would follow a star. */
static void append_word(cw_buf *text, const char *word)
{
	if (text->count && !strchr("*&( ", *cw_vec_last(text)))
		append(text, " ");
	append(text, word);
}

static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

/* What a type adds to the one that it is made from; NULL for one that has a name of its own. */
static const char *modifier_of(int tag)
{
	switch (tag) {
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_const_type:
		return "const";
	case DW_TAG_volatile_type:
		return "volatile";
	case DW_TAG_restrict_type:
		return "restrict";
	case DW_TAG_atomic_type:
		return "_Atomic";
	case DW_TAG_array_type:
		return "[]";
	case DW_TAG_subroutine_type:
		return "()";
	default:
		return NULL;
	}
}

static void append_type_of(cw_buf *text, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die type, inner;

	if (!type_of(die, &type) || depth == MAX_TYPE_DEPTH) {
		append_word(text, "void");
		return;
	}

	const char *modifier = modifier_of(dwarf_tag(&type)), *name = dwarf_diename(&type);
	bool leads = dwarf_tag(&type) == DW_TAG_const_type &&
	             !(type_of(&type, &inner) && modifier_of(dwarf_tag(&inner)));

	if (leads)
		append_word(text, modifier);
	if (modifier)
		append_type_of(text, &type, depth + 1);
	if (!leads)
		append_word(text, modifier ? modifier : name ? name : "{...}");
}

static void append_parameters(cw_buf *text, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin, child;
	size_t count = 0;

	/* A compiler's copy may list them in another order, or lack some. */
	if (dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin))
		function = &origin;
	append(text, "(");
	for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_unspecified_parameters) {
			append(text, count++ ? ", ..." : "...");
		} else if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
			append(text, count++ ? ", " : "");
			append_type_of(text, &child, 0);
		}
	}
	append(text, ")");
}

char *cw_signature(Dwarf_Die *function, const char *name)
{
	bool has_parameters = strchr(name, '(');
	cw_buf text = { 0 };

	/* A constructor has no type, and is not void. */
	if (function && (!has_parameters || dwarf_hasattr_integrate(function, DW_AT_type)))
		append_type_of(&text, function, 0);
	append_word(&text, name);
	if (function && !has_parameters)
		append_parameters(&text, function);
	return cw_buf_terminate(&text);
}
