/* Tables whose rows never change. Most stand for what Millrace does not have, and so are empty. */
#include "commands/pg_catalog/registry.h"

/* clang-format off */
const PgTable pg_fixed_tables[] = {
    {"pg_am", 2601, "oid oid, amname name, amtype char", "amhandler regproc=0",
     .rows = "2,table,t;3,stream,t;4,changelog,t;403,btree,i"},
    {"pg_collation", 3456, "oid oid, collname name, collprovider char",
     "collnamespace oid=11, collowner oid=0, collisdeterministic bool=t, collencoding int=-1, "
     "collcollate text=C, collctype text=C, colliculocale text", .rows = "100,default,d;950,C,c"},
    {"pg_language", 2612, "oid oid, lanname name, lanpltrusted bool",
     "lanowner oid=0, lanispl bool=f, lanplcallfoid oid=0, tableoid oid=2612",
     .rows = "12,internal,f;14,sql,t"},
    {"pg_tablespace", 1213, "oid oid, spcname name",
     "spcowner oid=0, spcacl aclitem[], spcoptions text[]", .rows = "1663,pg_default"},

    {"pg_cast", 2605,
     "oid oid, castsource oid, casttarget oid, castfunc oid, castcontext char, castmethod char"},
    {"pg_db_role_setting", 2964, "setdatabase oid, setrole oid, setconfig text[]"},
    {"pg_default_acl", 826,
     "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl aclitem[]"},
    {"pg_depend", 2608,
     "classid oid, objid oid, objsubid int, refclassid oid, refobjid oid, refobjsubid int, "
     "deptype char"},
    {"pg_enum", 3501, "oid oid, enumtypid oid, enumsortorder real, enumlabel name"},
    {"pg_event_trigger", 3466,
     "oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled char, "
     "evttags text[]"},
    {"pg_extension", 3079,
     "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, extversion text"},
    {"pg_foreign_data_wrapper", 2328,
     "oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid, fdwoptions text[]"},
    {"pg_foreign_server", 1417, "oid oid, srvname name, srvowner oid, srvfdw oid, srvoptions text[]"},
    {"pg_foreign_table", 3118, "ftrelid oid, ftserver oid, ftoptions text[]"},
    {"pg_inherits", 2611, "inhrelid oid, inhparent oid, inhseqno int, inhdetachpending bool"},
    {"pg_opclass", 2616,
     "oid oid, opcmethod oid, opcname name, opcnamespace oid, opcowner oid, opcfamily oid, "
     "opcintype oid, opcdefault bool, opckeytype oid"},
    {"pg_parameter_acl", 6243, "oid oid, parname text, paracl aclitem[]"},
    {"pg_partitioned_table", 3350,
     "partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector"},
    {"pg_policy", 3256,
     "oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, polroles oid[], "
     "polqual text, polwithcheck text"},
    {"pg_publication", 6104,
     "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool, "
     "pubdelete bool, pubtruncate bool, pubviaroot bool"},
    {"pg_publication_namespace", 6237, "oid oid, pnpubid oid, pnnspid oid"},
    {"pg_publication_rel", 6106, "oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector"},
    {"pg_range", 3541,
     "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid"},
    {"pg_rewrite", 2618,
     "oid oid, rulename name, ev_class oid, ev_type char, ev_enabled char, is_instead bool"},
    {"pg_sequence", 2224,
     "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, "
     "seqcache int8, seqcycle bool"},
    {"pg_shdescription", 2396, "objoid oid, classoid oid, description text"},
    {"pg_statistic_ext", 3381,
     "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int, "
     "stxkeys int2vector, stxkind \"char\"[], stxexprs text"},
    {"pg_subscription", 6100,
     "oid oid, subdbid oid, subname name, subowner oid, subenabled bool, subpublications text[]"},
    {"pg_trigger", 2620,
     "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, tgenabled char, "
     "tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, tgconstraint oid, "
     "tgdeferrable bool, tginitdeferred bool, tgnargs int2, tgattr int2vector, tgargs bytea"},
    {0},
};
/* clang-format on */
