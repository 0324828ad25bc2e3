//! The committed prototypes are those that cbindgen writes now.

use std::fs;
use std::path::Path;

#[test]
fn committed_headers_are_current() {
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/THC/generated");
    let fresh: Vec<_> =
        fs::read_dir(Path::new(env!("OUT_DIR")).join("generated")).unwrap().map(Result::unwrap).collect();
    for header in &fresh {
        let path = committed.join(header.file_name());
        if std::env::var_os("THC_UPDATE_HEADERS").is_some() {
            fs::copy(header.path(), &path).unwrap();
        }
        assert!(
            fs::read(&path).ok() == fs::read(header.path()).ok(),
            "{} is out of date: run `make headers`",
            path.display()
        );
    }
    assert_eq!(fs::read_dir(committed).unwrap().count(), fresh.len());
}

#[test]
fn each_prototype_says_whether_it_waits_and_who_owns_its_result() {
    for header in fs::read_dir(Path::new(env!("OUT_DIR")).join("generated")).unwrap() {
        let text = fs::read_to_string(header.unwrap().path()).unwrap();
        for (comment, prototype) in text.split("\n\n").filter_map(|item| item.split_once("THC_API")) {
            let comment = comment.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(comment.contains("wait"), "does it wait? {prototype}");
            let result = prototype.split('(').next().unwrap();
            let names_an_owner =
                ["caller frees", "borrowed", "for ever", "freed by"].iter().any(|words| comment.contains(words));
            assert!(names_an_owner || !result.contains('*'), "who owns the result? {prototype}");
        }
    }
}
