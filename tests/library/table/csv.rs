//! CSV as people save it.

use tfproto::table::{Table, TableFormat};
use tfproto::{DynamicMessage, Result};

use super::{example, messages, ty};
use crate::support::parse;

const CLEAN: &str = "id,city,score\n1,Zürich,0.5\n2,,2\n";

fn table(text: impl AsRef<[u8]>) -> Result<Table> {
    Table::read(text.as_ref(), "data.csv", TableFormat::Csv)
}

fn examples(text: impl AsRef<[u8]>) -> Result<Vec<DynamicMessage>> {
    messages(table(text)?, &ty("Example"))
}

#[test]
fn every_way_to_save_a_file_gives_the_same_records() {
    let expected = [
        example(&[
            ("id", "int64_list { value: 1 }"),
            ("city", "bytes_list { value: 'Zürich' }"),
            ("score", "float_list { value: 0.5 }"),
        ]),
        example(&[
            ("id", "int64_list { value: 2 }"),
            ("score", "float_list { value: 2 }"),
        ]),
    ];
    let expected = expected.map(|text| parse("Example", text));
    let texts = [
        CLEAN.to_owned(),
        format!("\u{FEFF}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        format!("sep=;\r\n{}", CLEAN.replace(',', ";")),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.trim_end().to_owned(),
        "\"id\",\"city\",\"score\"\n\"1\",\"Zürich\",\"0.5\"\n\"2\",\"\",\"2\"\n".to_owned(),
        ",id,city,score\n0,1,Zürich,0.5\n1,2,,2\n".to_owned(),
    ];
    for text in texts {
        assert_eq!(examples(&text).unwrap(), expected, "{text:?}");
    }
    let wide: Vec<u8> = format!("\u{FEFF}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(examples(wide).unwrap(), expected);
}

#[test]
fn a_file_that_is_ambiguous_or_damaged_names_its_line_and_the_cause() {
    let cases: [(&[u8], &str); 7] = [
        (
            b"a;b\r\n1;2\r\n\r\n2;1,5\r\n",
            "line 4: `1,5` in `b` may be a number with a comma",
        ),
        (
            b"Report\na,b\n1,2\n",
            "line 2: cell 2, `b`, is under no name",
        ),
        (b"a,b\n1,2\n3\n", "line 3: it has 1 of the header's 2 cells"),
        (
            b"a,b\n1,\"x\n2,y\n",
            "line 2: a quote is opened and never closed",
        ),
        (b"a\nZ\xFCrich\n", "line 2: this is not text in UTF-8"),
        (b"1,0.5\n2,0.25\n", "line 1: `0.5` is a number"),
        (b"a,a\n1,2\n", "two columns are called `a`"),
    ];
    for (text, cause) in cases {
        let error = examples(text).unwrap_err();
        assert!(error.message().starts_with(cause), "{error}");
    }
}

#[test]
fn a_cell_is_a_number_only_if_nothing_is_lost() {
    let cases = [
        ("007", "bytes_list { value: '007' }"),
        (
            "99999999999999999999",
            "bytes_list { value: '99999999999999999999' }",
        ),
        ("'12", "bytes_list { value: '12' }"),
        ("'tis", "bytes_list { value: \"'tis\" }"),
        ("NA", "bytes_list { value: 'NA' }"),
        ("True", "int64_list { value: 1 }"),
        (" 1e3 ", "float_list { value: 1000 }"),
        ("\"[1, 2.5]\"", "float_list { value: [1, 2.5] }"),
    ];
    for (cell, feature) in cases {
        let expected = parse("Example", example(&[("x", feature)]));
        assert_eq!(
            examples(format!("x\n{cell}\n")).unwrap(),
            [expected],
            "{cell}"
        );
    }
}

#[test]
fn a_given_type_settles_decimal_commas_and_base64() {
    let table = table("a;b\n1,5;/w==\n").unwrap();
    let table = table
        .with_column_type("a", "float32".parse().unwrap())
        .with_column_type("b", "binary".parse().unwrap());
    let expected = example(&[
        ("a", "float_list { value: 1.5 }"),
        ("b", r"bytes_list { value: '\377' }"),
    ]);
    assert_eq!(
        messages(table, &ty("Example")).unwrap(),
        [parse("Example", expected)]
    );
}

#[test]
fn the_fields_of_another_type_give_the_columns_their_types() {
    let found = messages(
        table("name,input\n12,\"[\"\"a\"\"]\"\n").unwrap(),
        &ty("NodeDef"),
    );
    assert_eq!(found.unwrap(), [parse("NodeDef", "name: '12' input: 'a'")]);

    let error = messages(table("producer\n1\nx\n").unwrap(), &ty("VersionDef")).unwrap_err();
    assert_eq!(error.message(), "line 3: expected an int32, found `x`");
}
