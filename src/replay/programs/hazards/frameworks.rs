//! Frameworks, and the tools that manage a database's schema.

use super::*;
use crate::effect::Hazard::{Scaffold, Unpublish, WipeDatabase};

const UNDO_ALL: &str = "undo every migration, and drop the tables";
const REPLACE: &str = "replace what is in the target directory";
#[rustfmt::skip]
const RAILS_RESET: Form<'_> = form(&[Gap, Task(&[
    "db:drop", "db:reset", "db:purge", "db:truncate_all", "db:migrate:reset", "db:schema:load", "db:seed:replant",
])]);
#[rustfmt::skip]
const PHP_RESET: &[&str] = &[
    "migrate:fresh", "migrate:reset", "migrate:refresh", "db:wipe", "doctrine:database:drop", "doctrine:schema:drop", "d:d:d",
];

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool { names: &["prisma"], options: "force-reset accept-data-loss schema= file= url=", rows: &[
        (form(&[Is(&["migrate"]), Is(&["reset"])]), WipeDatabase, RESET),
        (form(&[Is(&["db"]), Is(&["push"])]).with(&["force-reset", "accept-data-loss"]), WipeDatabase, RESET),
    ] },
    Tool { names: &["rails"], options: "force,f dry-run,pretend", rows: &[
        (form(&[Is(&["new"])]).with(&["force"]), Scaffold, REPLACE),
        (RAILS_RESET, WipeDatabase, RESET),
    ] },
    Tool { names: &["rake"], options: "dry-run,n,T,tasks,D,describe", rows: &[(RAILS_RESET, WipeDatabase, RESET)] },
    Tool { names: &["manage.py", "django-admin", "django"], options: "settings= dry-run,plan c,command=", rows: &[
        (form(&[Is(&["flush", "reset_db", "reset_schema"])]), WipeDatabase, RESET),
        (form(&[Is(&["migrate"]), Any, Is(&["zero"])]), WipeDatabase, "drop an app's tables"),
    ] },
    Tool { names: &["artisan", "php", "sail", "console", "symfony"], options: "dry-run,pretend,dump-sql database=", rows: &[
        (form(&[Gap, Is(PHP_RESET)]), WipeDatabase, RESET),
    ] },
    Tool { names: &["wp", "drush"], options: "", rows: &[
        (form(&[Is(&["db"]), Is(&["reset", "drop", "clean"])]), WipeDatabase, RESET),
        (form(&[Is(&["sql:drop", "sql-drop"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &["drizzle-kit"], options: "force config=", rows: &[
        (form(&[Task(&["push"])]).with(&["force"]), WipeDatabase, "push a schema and accept any loss of data"),
        (form(&[Is(&["drop"])]), WipeDatabase, "drop a migration"),
    ] },
    Tool { names: &["mix", "sequelize", "sequelize-cli", "typeorm", "typeorm-ts-node-commonjs", "typeorm-ts-node-esm",
                    "mikro-orm", "knex", "ace", "payload"], options: "all", rows: &[
        (form(&[Is(&["ecto.drop", "ecto.reset", "db:drop", "db:wipe", "schema:drop", "schema:fresh", "migration:fresh",
                     "migration:reset", "migration:refresh", "migrate:fresh", "migrate:reset"])]), WipeDatabase, RESET),
        (form(&[Is(&["db:migrate:undo:all"])]), WipeDatabase, UNDO_ALL),
        (form(&[Is(&["ecto.rollback", "migrate:rollback"])]).with(&["all"]), WipeDatabase, UNDO_ALL),
    ] },
    Tool { names: &["alembic", "flask"], options: "c,config= n,name= x= A,app= dry-run,sql", rows: &[
        (form(&[Gap, Is(&["downgrade"]), Matches("?(*@)base")]), WipeDatabase, UNDO_ALL),
    ] },
    Tool { names: &["sqlx", "diesel", "cargo", "sea-orm-cli", "dbmate", "soda"], options: "a,all D,database-url,url= undo .", rows: &[
        (form(&[Is(&["yank"])]).unless(&["undo"]), Unpublish, "take a published package back"),
        (form(&[Gap, Is(&["database", "db"]), Is(&["reset", "drop"])]), WipeDatabase, RESET),
        (form(&[Is(&["drop", "reset"])]), WipeDatabase, RESET),
        (form(&[Is(&["migrate"]), Is(&["fresh", "reset", "refresh"])]), WipeDatabase, UNDO_ALL),
        (form(&[Is(&["migration"]), Is(&["revert", "redo"])]).with(&["a"]), WipeDatabase, UNDO_ALL),
    ] },
    Tool { names: &["flyway", "liquibase"], options: "", rows: &[(form(&[Is(&["clean", "drop-all", "dropAll"])]), WipeDatabase, RESET)] },
    Tool { names: &["pg_restore", "mongorestore"], options: "c,clean drop database,d,dbname,db= dry-run,dryRun f,file=", rows: &[
        (form(&[]).with(&["c", "drop"]).unless(&["f"]), WipeDatabase, "drop what the database holds, for a dump"),
    ] },
    Tool { names: &["mvn", "mvnw", "gradle", "gradlew"], options: "dry-run .", rows: &[
        (form(&[Gap, Is(&["flyway:clean", "flywayClean", "liquibase:dropAll"])]), WipeDatabase, RESET),
    ] },
    Tool { names: &["migrate", "goose"], options: "path= database= source= dir= all", rows: &[
        (form(&[Gap, Is(&["drop", "reset"])]), WipeDatabase, RESET),
        (form(&[Gap, Is(&["down-to"]), Is(&["0"])]), WipeDatabase, UNDO_ALL),
        (form(&[Is(&["down"])]).with(&["all"]), WipeDatabase, UNDO_ALL),
    ] },
    Tool { names: &["dotnet", "dotnet-ef"], options: "", rows: &[
        (form(&[Gap, Is(&["database"]), Is(&["drop"])]), WipeDatabase, RESET),
        (form(&[Gap, Is(&["database"]), Is(&["update"]), Is(&["0"])]), WipeDatabase, UNDO_ALL),
        (form(&[Is(&["nuget"]), Is(&["delete"])]), Unpublish, "take a published package back"),
    ] },
    Tool { names: &[GENERATORS, "degit", "cookiecutter", "copier", "nuxi"],
           options: "overwrite,overwrite-if-exists force,f o,output-dir= dry-run,pretend", rows: &[
        (form(&[]).with(&["overwrite", "force"]), Scaffold, REPLACE),
    ] },
];
