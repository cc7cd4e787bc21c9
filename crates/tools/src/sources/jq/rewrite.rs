//! Changes to a parsed filter that jaq has no other hook for.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Term};
use jaq_core::ops::Math;
use jaq_core::path::{Opt, Part};

type Filter<'s> = Term<&'s str>;

/// Gives the list of which its input is the JSON.
const PARSED: &str = "_elements";
/// The functions that give a list, and those that give the same elements one by one.
const STREAMS: [(&str, &str); 4] =
    [("lines", "_each_line"), ("fromcsv", "_each_record"), ("csvrows", "_each_row"), (PARSED, "_each_element")];

/// The same filter, for a list that is given as its JSON.
pub(super) fn after_parsing(filter: Filter<'_>) -> Filter<'_> {
    pipe(Term::Call(PARSED, Vec::new()), filter)
}

pub(super) fn improve(term: &mut Filter<'_>) {
    match term {
        // Its own definitions may give the names below another meaning.
        Term::Def(..) => return,
        // jaq would write 6/2 into a string as 3.0.
        Term::Str(format @ None, parts) if parts.iter().any(|part| matches!(part, StrPart::Term(_))) => {
            *format = Some("@text");
        }
        Term::BinOp(left, BinaryOp::Math(op) | BinaryOp::UpdateMath(op), right) if *op != Math::Div => {
            for side in
                [left, right].into_iter().filter(|side| !matches!(***side, Term::Str(..) | Term::Arr(_) | Term::Obj(_)))
            {
                **side = pipe(std::mem::replace(&mut **side, Term::Id), Term::Call("_operand", Vec::new()));
            }
        }
        _ => while fuse(term).is_some() {},
    }
    parts(term).into_iter().for_each(improve);
}

fn pipe<'s>(left: Filter<'s>, right: Filter<'s>) -> Filter<'s> {
    Term::BinOp(left.into(), BinaryOp::Pipe(None), right.into())
}

/// Makes `fromcsv | map(f) | length` look at one record at a time. As a list, records take many times their text.
fn fuse(term: &mut Filter<'_>) -> Option<()> {
    let Term::BinOp(list, BinaryOp::Pipe(None), after) = term else { return None };
    let (next, rest) = match &**after {
        Term::BinOp(next, BinaryOp::Pipe(None), rest) => (&**next, Some(rest)),
        last => (last, None),
    };
    let elements = || match &**list {
        Term::Arr(Some(elements)) => Some((**elements).clone()),
        Term::Call(name, args) if args.len() <= usize::from(*name != "lines") => {
            Some(Term::Call(STREAMS.iter().find(|(whole, _)| whole == name)?.1, args.clone()))
        }
        _ => None,
    };
    // An argument may have several values, each of which makes a list of its own.
    let is_single = |arg: &Filter<'_>| match arg {
        Term::Str(None, parts) => !parts.iter().any(|part| matches!(part, StrPart::Term(_))),
        other => matches!(other, Term::Var(_)),
    };
    let fused = match next {
        _ if matches!(&**list, Term::Call(_, args) if !args.iter().all(is_single)) => return None,
        Term::Call("map", args) if args.len() == 1 => Term::Arr(Some(pipe(elements()?, args[0].clone()).into())),
        Term::Call("fromjson", args) if args.is_empty() && matches!(**list, Term::Call(PARSED, _)) => (**list).clone(),
        Term::Arr(Some(inner)) => Term::Arr(Some(with_elements(inner, elements()?)?.into())),
        Term::Path(..) => with_elements(next, elements()?)?,
        Term::Call("length", args) if args.is_empty() => Term::Call("_count", vec![elements()?]),
        _ => return None,
    };
    *term = match rest {
        Some(rest) => pipe(fused, (**rest).clone()),
        None => fused,
    };
    Some(())
}

/// `filter` with `elements` in the place of the `.[]` that it begins with, if it does.
fn with_elements<'s>(filter: &Filter<'s>, elements: Filter<'s>) -> Option<Filter<'s>> {
    match filter {
        Term::BinOp(first, BinaryOp::Pipe(None), rest) => Some(pipe(with_elements(first, elements)?, (**rest).clone())),
        Term::Path(start, path) if matches!(**start, Term::Id) => {
            matches!(path.0[..], [(Part::Range(None, None), Opt::Essential)]).then_some(elements)
        }
        _ => None,
    }
}

fn parts<'t, 's>(term: &'t mut Filter<'s>) -> Vec<&'t mut Filter<'s>> {
    match term {
        Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) | Term::Def(..) | Term::Arr(None) => {
            Vec::new()
        }
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => vec![inner],
        Term::Str(_, parts) => parts
            .iter_mut()
            .filter_map(|part| if let StrPart::Term(inner) = part { Some(inner) } else { None })
            .collect(),
        Term::Obj(fields) => fields.iter_mut().flat_map(|(key, value)| value.iter_mut().chain([key])).collect(),
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Fold(_, source, _, args) => args.iter_mut().chain([&mut **source]).collect(),
        Term::TryCatch(tried, caught) => caught.iter_mut().chain([tried]).map(Box::as_mut).collect(),
        Term::IfThenElse(cases, otherwise) => {
            cases.iter_mut().flat_map(|(test, then)| [test, then]).chain(otherwise.as_deref_mut()).collect()
        }
        Term::Call(_, args) => args.iter_mut().collect(),
        Term::Path(start, path) => {
            let keys =
                path.0.iter_mut().filter_map(|(part, _)| if let Part::Index(key) = part { Some(key) } else { None });
            keys.chain([&mut **start]).collect()
        }
    }
}
