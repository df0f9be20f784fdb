% Makes LilyPond say, in its SVG, what each symbol is and where it stands on its staff.

#(define tied-over (make-object-property))
#(define ties-on (make-object-property))
#(define octave-shift (make-object-property))

#(define (identify grob) (number->string (object-address grob)))

#(define (describe class . fields)
   (lambda (grob)
     (let* ((system (ly:grob-system grob))
            (staff (if (equal? class "staff") grob (ly:grob-object grob 'staff-symbol)))
            (extent (ly:grob-extent grob system X)))
       (if (ly:grob? staff)
           `((class . ,class)
             (data-staff . ,(identify staff))
             (data-left . ,(car extent))
             (data-right . ,(cdr extent))
             ,@(map (lambda (field) (cons (car field) ((cdr field) grob))) fields))
           '()))))

#(define ((property name default) grob) (ly:grob-property grob name default))

#(define (accidental grob)
   (let ((sign (ly:grob-object grob 'accidental-grob)))
     (if (and (ly:grob? sign) (grob::is-live? sign) (ly:stencil? (ly:grob-property sign 'stencil)))
         (inexact->exact (round (* 2 (ly:grob-property sign 'alteration))))
         "")))

#(define (linked grob name) (let ((other (and grob (ly:grob-object grob name)))) (and (ly:grob? other) other)))

#(define (beam-of grob) (linked (linked grob 'stem) 'beam))

#(define (stroked grob) (if (linked (linked grob 'stem) 'tremolo-flag) 1 0))

#(define (alternates grob) (if (and (beam-of grob) (> (ly:grob-property (beam-of grob) 'gap-count 0) 0)) 1 0))

#(define (stem-direction grob)
   (let ((stem (linked grob 'stem)))
     (if (and stem (ly:stencil? (ly:grob-property stem 'stencil)) (not (ly:grob-property stem 'transparent #f)))
         (ly:grob-property stem 'direction 0)
         0)))

#(define (written-value grob)
   (let ((event (ly:grob-property grob 'cause)))
     (if (ly:stream-event? event) (ly:event-property event 'duration (ly:make-duration 2)) (ly:make-duration 2))))

#(define (fraction grob)
   (let ((value (ly:grob-property grob 'fraction '(0 . 4)))) (format #f "~a/~a" (car value) (cdr value))))

#(define (script-glyph grob)
   (let ((glyphs (ly:grob-property grob 'script-stencil #f))) (if (pair? glyphs) (cadr glyphs) "")))

#(define rhythm
   `((data-value . ,(lambda (grob) (ly:duration-log (written-value grob))))
     (data-dots . ,(lambda (grob) (ly:duration-dot-count (written-value grob))))
     (data-scale . ,(lambda (grob) (ly:duration-scale (written-value grob))))
     (data-size . ,(property 'font-size 0))))

% Each score gets a house style of its own.
#(define house (seed->random-state (or (getenv "HOUSE_STYLE") "")))
#(define (between low high) (+ low (random (exact->inexact (- high low)) house)))

#(define (Octave_shift_engraver context)
   (make-engraver
    (acknowledgers
     ((note-head-interface engraver grob source)
      (set! (octave-shift grob) (ly:context-property context 'middleCOffset 0))))))

\layout {
  \context { \Voice \consists #Octave_shift_engraver }
  \context {
    \Score
    \override Tie.before-line-breaking =
      #(lambda (grob)
         (set! (ties-on (ly:spanner-bound grob LEFT)) #t)
         (set! (tied-over (ly:spanner-bound grob RIGHT)) #t))
    \override StaffSymbol.output-attributes =
      #(describe "staff" `(data-system . ,(lambda (grob) (identify (ly:grob-system grob)))))
    \override NoteHead.output-attributes =
      #(apply describe "head"
                 `(data-step . ,ly:grob-staff-position)
                 `(data-stem . ,stem-direction)
                 `(data-beam . ,(lambda (grob) (if (beam-of grob) (identify (beam-of grob)) "")))
                 `(data-moment . ,(lambda (grob) (identify (ly:item-get-column grob))))
                 `(data-alternates . ,alternates)
                 `(data-tieson . ,(lambda (grob) (if (ties-on grob) 1 0)))
                 `(data-accidental . ,accidental)
                 `(data-stroked . ,stroked)
                 `(data-tied . ,(lambda (grob) (if (tied-over grob) 1 0)))
                 `(data-shift . ,(lambda (grob) (or (octave-shift grob) 0)))
                 rhythm)
    \override Rest.output-attributes = #(apply describe "rest" rhythm)
    \override BarLine.output-attributes = #(describe "barline" `(data-glyph . ,(property 'glyph-name "")))
    \override Clef.output-attributes =
      #(describe "clef" `(data-glyph . ,(property 'glyph "")) `(data-step . ,ly:grob-staff-position))
    \override KeySignature.output-attributes =
      #(describe "key" `(data-sign . ,(lambda (grob) (apply + (map cdr (ly:grob-property grob 'alteration-alist))))))
    \override KeyCancellation.output-attributes = #(describe "key" `(data-sign . ,(const 0)))
    \override TimeSignature.output-attributes = #(describe "meter" `(data-fraction . ,fraction) `(data-style . ,(property 'style 'C)))
    \override MultiMeasureRest.output-attributes =
      #(describe "silence" `(data-bars . ,(property 'measure-count 1)))
    \override VoltaBracket.output-attributes =
      #(lambda (grob) `((class . "ending") (data-text . ,(markup->string (ly:grob-property grob 'text "")))))
    \override ClefModifier.output-attributes = #(describe "octave" `(data-way . ,(property 'direction 0)))
    \override PercentRepeat.output-attributes = #(describe "again")
    \override TupletNumber.output-attributes = #'((class . "tuplet"))
    \override Script.output-attributes = #(lambda (grob) `((class . "script") (data-glyph . ,(script-glyph grob))))
    \override BarNumber.transparent = ##t
    \override MetronomeMark.transparent = ##t
    \override RehearsalMark.transparent = ##t
    \override Beam.beam-thickness = #(between 0.4 0.6)
    \override Stem.length-fraction = #(between 0.8 1.1)
    \override Stem.thickness = #(between 1.0 2.0)
    \override StaffSymbol.thickness = #(between 0.8 1.4)
  }
}
